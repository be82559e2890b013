//! Installs everything outside the checkout, then builds VMS programs with the drivers and runs them.

mod build_systems;
mod c_files;
mod c_idioms;
mod fortran_files;
mod fortran_idioms;
mod linkage;
#[path = "../common/make.rs"]
mod make;
mod messageq_example;
mod operating;
mod pams;
mod pams_statuses;
mod plant;
mod site;
mod survey;
