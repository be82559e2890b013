//! Runs each program of `fortran/`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::c_programs::build_old_style;
use crate::call::Convention;
use crate::calls::CALLS;
use crate::installation::{Linking, pkg_config, source, symbols};
use crate::sandbox::Sandbox;

fn build_and_run(sandbox: &Sandbox, main: PathBuf, options: &[&str], linking: Linking) -> PathBuf {
    let options = [&["-fdec", "-Wall", "-Werror"], options].concat();
    let program = sandbox.build(
        "gfortran",
        &options,
        &[main, source("fortran/checks.f")],
        linking,
    );
    assert_eq!(sandbox.run(&program, &[]), "");
    program
}

fn assert_calls_all(program: &Path, convention: Convention, except: &str) {
    let called = symbols(program, &["--dynamic", "--undefined-only"]);
    for call in CALLS
        .iter()
        .filter(|call| call.conventions().contains(&convention) && call.name != except)
    {
        assert!(
            called.contains(&call.symbols(convention)[0]),
            "{} is not called",
            call.name
        );
    }
}

#[test]
fn fixed_form_calls_every_routine_through_the_include() {
    let main = || source("fortran/every_call.f");
    let sandbox = Sandbox::new();
    let program = build_and_run(&sandbox, main(), &["-O0"], Linking::Shared);
    // `arguments.f` calls the one that VMS did not have.
    assert_calls_all(&program, Convention::Interface, "iqr_descr");
    assert_eq!(Sandbox::new().valgrind(&program, "full"), "");
    build_and_run(
        &Sandbox::new(),
        main(),
        &["-O2", "-fpack-derived", "-ffixed-line-length-132"],
        Linking::Static,
    );
}

#[test]
fn fixed_form_calls_every_routine_without_interfaces() {
    let sandbox = Sandbox::new();
    let main = sandbox.path().join("implicit.f");
    let text = fs::read_to_string(source("fortran/every_call.f")).unwrap();
    // Without an interface, gfortran wants every call of a routine to pass the index alike.
    let text = text.replace("%VAL(RX)", "RX").replace("%VAL(WX)", "WX");
    fs::write(&main, text.replace("HUB_FOR(IQR)", "HUB_FOR(IQRDEF)")).unwrap();
    let program = build_and_run(&sandbox, main, &["-O2"], Linking::Shared);
    assert_calls_all(&program, Convention::Implicit, "");
}

#[test]
fn the_interfaces_take_each_form_of_argument() {
    let recommended = pkg_config(&["--variable=fflags"]);
    for (level, linking) in [("-O0", Linking::Static), ("-O2", Linking::Shared)] {
        let mut options = vec![level, "-no-pie", "-fno-automatic"];
        options.extend(recommended.iter().map(String::as_str));
        build_and_run(
            &Sandbox::new(),
            source("fortran/arguments.f"),
            &options,
            linking,
        );
    }
}

#[test]
fn a_module_user_answers_a_c_program() {
    for linking in Linking::BOTH {
        let sandbox = Sandbox::new();
        let c = build_old_style(&sandbox, "cc", "-std=c17");
        let options = ["-std=f2018", "-Wall", "-Wextra", "-Werror", "-O2"];
        let fortran = sandbox.build(
            "gfortran",
            &options,
            &[source("fortran/modern.f90")],
            linking,
        );
        sandbox.run(&c, &["from C", "to Fortran"]);
        assert_eq!(sandbox.run(&fortran, &[]), "");
        assert_eq!(sandbox.run(&c, &[]), "1 from C\n2 to Fortran\n");
    }
}
