//! Every condition value. `build.rs` reads this file too, so it depends on nothing.
//!
//! Released numbers never change: add new conditions at the end of their facility.

/// A VMS condition value: severity in bits 0-2, message in 3-15, facility in 16-27.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Condition(pub u32);

/// A row of the table.
pub struct Definition {
    pub condition: Condition,
    /// What comes before `name` in the symbol: `QUE_`, `SS$_` and so on.
    pub prefix: &'static str,
    pub name: &'static str,
    /// `%FACILITY-S-NAME, Sentence`, then a NUL for C.
    pub text_with_nul: &'static str,
}

#[rustfmt::skip]
macro_rules! severity {
    (W) => { 0 };
    (S) => { 1 };
    (E) => { 2 };
    (I) => { 3 };
    (F) => { 4 };
}

macro_rules! facility {
    ($facility:literal $number:literal $prefix:literal:
        $($message:literal $severity:ident $name:ident $text:literal)*
    ) => {
        $(
            #[doc = $text]
            pub const $name: Condition = Condition($number << 16 | $message << 3 | severity!($severity));
        )*

        pub const DEFINITIONS: &[Definition] = &[$(Definition {
            condition: Condition($number << 16 | $message << 3 | severity!($severity)),
            prefix: $prefix,
            name: stringify!($name),
            text_with_nul: concat!(
                "%", $facility, "-", stringify!($severity), "-", stringify!($name), ", ", $text, "\0"
            ),
        }),*];
    };
}

#[path = "system.rs"]
mod system;
pub use system::{lib, rms, ss, string};

impl Condition {
    facility! {
        "IQRSRV" 9 "QUE_":
        // The manual's.
        1 S SUCCESS "Normal successful completion"
        2 S ADDED "Message queue added"
        3 S LASTSEG "Last segment of the message"
        4 E ALLOCLOCK "A stopped process holds a lock of the hub"
        5 F BADCCTMQD "Container and region disagree about a message queue"
        6 E BADHNAME "No such hub"
        7 F BADPRCINF "Process information is not available"
        8 F BADPRCLCK "Process lock is not valid"
        9 E CONTAINERFULL "Hub container is full"
        10 E DEFHNAME "No hub was named and IQRHUB is not set"
        11 F INTERNALFAULT "Internal fault in the IQR library"
        12 E INVALIDPEX "Hub block is not attached"
        13 E INVALQNAME "Invalid message queue name"
        14 E INVARG "Invalid argument"
        15 E INVQIDX "Invalid queue index"
        16 E INVUSERBUF "Buffer size is not valid for the message queue"
        17 E MAXMSGQUEUES "No room for another message queue or connection"
        18 W MQDFULL "Message queue is full"
        19 E NOCACHE "Hub region is full"
        20 W NOMESS "No message for the specified message queue"
        21 E NOTCONREAD "Not connected for reading"
        22 E NOTCONWRITE "Not connected for writing"
        23 E NOTFOUND "No such message queue"
        24 F PRCLCK "Process lock could not be taken"
        25 W PREATT "Hub block is already attached"
        26 E TOOMANYRDR "Message queue has all the readers it allows"
        27 E USRBUFSML "Buffer is too small for the message"
        // Ours.
        28 E NULLARG "A required argument is a null pointer"
        29 E INVDESC "Descriptor does not hold a usable address"
        30 E INVHNAME "Invalid hub name"
        31 E WRONGHUB "Queue index belongs to another hub block"
        32 E WRONGQUEUE "Queue index belongs to another message queue"
        33 E INVHMB "Invalid message block handle"
        34 E FORKED "Handle belongs to the parent of this process"
        35 W TIMEOUT "No message arrived in time"
        36 E DELETING "Message queue is being deleted"
        37 E HUBEXISTS "Hub already exists"
        38 E HUBINUSE "Hub is in use"
        39 E TOOMANYPRC "Hub has all the processes it allows"
        40 E NOPRIV "No permission to use the hub"
        41 E DISKFULL "Disk is full"
        42 E NOMEMORY "Process is out of memory"
        43 E IOERROR "A system call failed"
        44 F NEWFORMAT "Hub was made by a newer release"
        45 F BADCONTAINER "Hub container is damaged"
        46 F BADREGION "Hub region is damaged"
        47 F UNREACHABLE "Hub region is in use but cannot be reached from here"
        48 F UNCONFIRMED "Disk did not confirm the change"
        49 E BADFILESPEC "File specification cannot be translated"
        // MAQ's.
        50 W ALRATT "Queue block is already attached"
        51 W MIDATTACH "Message id is already connected"
        // Ours.
        52 W INTRANS "A transaction is already open"
        53 W NOTRANS "No transaction is open"
    }
}

/// The rows of every facility.
pub fn definitions() -> impl Iterator<Item = &'static Definition> {
    let of_vms = [
        ss::DEFINITIONS,
        lib::DEFINITIONS,
        string::DEFINITIONS,
        rms::DEFINITIONS,
    ];
    Condition::DEFINITIONS
        .iter()
        .chain(of_vms.into_iter().flatten())
}

/// Second names: the name, and the condition whose prefix and value it shares.
pub const SYNONYMS: &[(&str, Condition)] =
    &[("INVQNAME", Condition::INVALQNAME), ("WASCLR", ss::NORMAL)];
