//! Programs that know nothing of the bridge. `tools/tests` has the bridge's own tests.

use crate::installation::{checkout, source};
use crate::sandbox::Sandbox;

#[test]
fn a_c_writer_and_a_fortran_reader_share_a_cluster_queue() {
    let sandbox = Sandbox::new();
    let mut script = sandbox.command_with_tools(source("installed/cluster.sh"));
    let output = script.arg(checkout()).output().unwrap();
    let [shown, log] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert_eq!(shown, "order 1: heat slab\norder 2: roll slab\n", "{log}");
    assert!(output.status.success(), "{log}");
}
