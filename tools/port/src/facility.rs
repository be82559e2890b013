//! The parts of VMS that IQR does not provide, by the names of their routines and headers.

use crate::word_list::is_among;

#[derive(Debug, PartialEq, Eq)]
pub struct Facility {
    /// For programs.
    pub key: &'static str,
    pub title: &'static str,
    /// A last `*` stands for anything.
    routines: &'static str,
    headers: &'static str,
}

macro_rules! facility {
    ($key:literal, $title:literal, $routines:literal, $headers:literal) => {
        Facility {
            key: $key,
            title: $title,
            routines: $routines,
            headers: $headers,
        }
    };
}

/// The first that fits is taken.
pub const FACILITIES: &[Facility] = &[
    facility!(
        "qio",
        "mailboxes and other QIO",
        "sys$qio sys$qiow sys$assign sys$dassgn sys$cancel sys$crembx sys$delmbx sys$alloc sys$dalloc \
         sys$getdvi* sys$getchn sys$getdev sys$io_* sys$brkthru* sys$brdcst lib$asn_wth_mbx lib$getdvi \
         sys$read_mbx sys$icc_*",
        "iodef ttdef tt2def tt3def trmdef dvidef dcdef devdef msgdef cmbdef agndef brkdef \
         fibdef atrdef nfbdef ucx$inetdef tcpip$inetdef"
    ),
    facility!(
        "global-sections",
        "global sections and shared COMMON",
        "sys$crmpsc* sys$mgblsc* sys$dgblsc sys$updsec* sys$create_g* sys$deltva* sys$cretva* sys$expreg*",
        "secdef vadef"
    ),
    facility!(
        "vax-floating-point",
        "VAX floating point",
        "cvt$* mth$cvt_* lib$cvt_dx_dx lib$emod* lib$poly*",
        "cvtdef cvt$routines"
    ),
    facility!(
        "rms",
        "RMS",
        "sys$open sys$close sys$create sys$connect sys$disconnect sys$get sys$put sys$find sys$update \
         sys$delete sys$erase sys$rewind sys$read sys$write sys$parse sys$search sys$rename sys$display \
         sys$extend sys$flush sys$free sys$release sys$truncate sys$space sys$wait sys$enter sys$remove \
         sys$nxtvol sys$setddir sys$setdfprot sys$filescan lib$find_file* lib$file_scan* lib$delete_file \
         lib$rename_file lib$create_dir fdl$* conv$* for$rab",
        "rms fab fabdef rab rabdef nam namdef xab* fscndef fdl*"
    ),
    facility!(
        "smg",
        "SMG screens",
        "smg$* scr$* lib$erase_page lib$erase_line lib$set_cursor lib$put_screen lib$put_line \
         lib$set_scroll lib$set_buffer lib$put_buffer",
        "smg*"
    ),
    facility!(
        "locks",
        "the lock manager",
        "sys$enq sys$enqw sys$deq sys$getlki*",
        "lckdef lkidef lksbdef"
    ),
    facility!(
        "processes",
        "process creation and control",
        "sys$creprc sys$delprc sys$forcex sys$suspnd sys$resume sys$setpri sys$process_scan sys$sndjbc* \
         lib$spawn lib$attach lib$do_command lib$run_program",
        "prcdef pqldef clidef pscandef sjcdef accdef"
    ),
    facility!(
        "other",
        "other VMS routines",
        "",
        "chfdef climsgdef cli$routines libclidef libvmdef ots$* \
         mth$* mthdef lbr* sor$* tpadef prvdef syidef uaidef quidef opcdef armdef acedef acldef \
         chpdef kgbdef ossdef statedef builtins perror shrdef \
         uicdef prdef maildef mhddef objrecdef pcbdef prtdef rsdmdef"
    ),
];

/// For a name in lower case that the library lacks. VMS kept `$` for its own names.
pub fn of_routine(name: &str) -> Option<&'static Facility> {
    let named = FACILITIES
        .iter()
        .find(|facility| is_among(facility.routines, name));
    named.or(FACILITIES
        .last()
        .filter(|_| name.find('$').is_some_and(|at| at > 0)))
}

/// For a name in lower case, with or without `.h`.
pub fn of_header(name: &str) -> Option<&'static Facility> {
    let name = name.strip_suffix(".h").unwrap_or(name);
    let is_plain = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"$_".contains(&byte));
    FACILITIES
        .iter()
        .find(|facility| is_plain && is_among(facility.headers, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_the_library_has_is_listed() {
        for header in
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../include")).unwrap()
        {
            let name = header.unwrap().file_name().into_string().unwrap();
            assert_eq!(of_header(&name), None, "{name}");
        }
        for routine in iqr::catalog::ROUTINES {
            assert!(
                !FACILITIES
                    .iter()
                    .any(|facility| is_among(facility.routines, routine.name)),
                "{}",
                routine.name
            );
        }
    }
}
