//! Installs the library outside the checkout, then builds and runs programs against it.

#[allow(dead_code, reason = "the build script uses the rest")]
#[path = "../../../build/call.rs"]
mod call;
#[allow(dead_code, reason = "the build script uses the rest")]
#[path = "../../../build/calls.rs"]
mod calls;

mod as_installed;
mod bridged;
mod c_programs;
mod checklist;
mod corrections;
mod deployments;
mod fortran_programs;
mod installation;
mod layer_programs;
#[path = "../common/make.rs"]
mod make;
mod mqi;
mod packaging;
mod pams;
mod release;
mod sandbox;
mod services;

use iqr::vms::condition;
