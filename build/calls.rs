//! The table of IQR's calls, joined to those of `compat/`. Exports, prototypes, Fortran interfaces and
//! the tests' checklist come from it.

use std::sync::LazyLock;

use super::call::Data::{Longword, Quadword, Record, Word};
use super::call::Kind::*;
use super::call::{Argument, Call, Family, Need, Returns};
use super::condition::{Condition, ss};

/// What any call on a hub may return when the machine, rather than the caller, is at fault.
pub const FAULTS: &[Condition] = &[
    Condition::ALLOCLOCK,
    Condition::BADCONTAINER,
    Condition::BADREGION,
    Condition::CONTAINERFULL,
    Condition::DISKFULL,
    Condition::INTERNALFAULT,
    Condition::IOERROR,
    Condition::NOCACHE,
    Condition::UNCONFIRMED,
];

/// Defined so that old programs compile. What they reported on VMS cannot happen here.
pub const NEVER_RETURNED: &[Condition] = &[
    Condition::BADCCTMQD,
    Condition::BADPRCINF,
    Condition::BADPRCLCK,
    Condition::PRCLCK,
];

/// About creating and removing hubs, which no call does.
pub const UTILITIES_ONLY: &[Condition] = &[Condition::HUBEXISTS, Condition::HUBINUSE];

macro_rules! first {
    ($chosen:expr $(, $fallback:expr)?) => {
        $chosen
    };
}

macro_rules! condition {
    ($name:ident) => {
        Condition::$name
    };
    ($facility:ident::$name:ident) => {
        $facility::$name
    };
}

macro_rules! calls {
    ($table:ident of $family:ident: $(
        #[doc = $summary:literal]
        $name:literal ($($([$need:ident])? $argument:ident: $kind:expr),*) $(-> $returns:ident)?
            = $target:literal [$($($condition:ident)::+)*];
    )*) => {
        pub const $table: &[Call] = &[$(Call {
            name: $name,
            family: Family::$family,
            target: $target,
            summary: $summary.trim_ascii(),
            arguments: &[$(Argument {
                name: stringify!($argument),
                kind: $kind,
                need: first!($(Need::$need,)? Need::Required),
            }),*],
            returns: first!($(Returns::$returns,)? Returns::Condition),
            conditions: &[$(condition!($($condition)::+)),*],
        }),*];
    };
}

#[path = "../compat/maq/interface.rs"]
pub mod maq;
#[path = "../compat/vms/calls.rs"]
mod vms;

pub static CALLS: LazyLock<Vec<Call>> = LazyLock::new(|| {
    let mqd = maq::SHARED.iter().chain(maq::MQD_ONLY).map(as_mqd);
    [IQR, maq::SHARED, &Vec::from_iter(mqd), vms::SERVICES].concat()
});

/// MQD has MAQ's calls behind a prefix, and takes only descriptors for buffers.
fn as_mqd(call: &Call) -> Call {
    let arguments = call.arguments.iter().map(|&argument| match argument.kind {
        Message => Argument {
            kind: Destination,
            ..argument
        },
        _ => argument,
    });
    Call {
        name: format!("mqd_{}", call.name).leak(),
        family: Family::Mqd,
        arguments: Vec::from_iter(arguments).leak(),
        ..*call
    }
}

calls! {
    IQR of Iqr:

    /// Attaches to a hub; with no name, to the one that IQRHUB names.
    "iqr_attach_h" (hub: Out(Record("HBKDEF")), [Optional] hub_name: Source, [Optional] mqd_count: Number)
        = "hubs::attach" [SUCCESS PREATT BADHNAME DEFHNAME INVHNAME NOPRIV NEWFORMAT UNREACHABLE TOOMANYPRC];
    /// Disconnects every queue of the hub block, and detaches it.
    "iqr_disconnect_h" (hub: Hub) = "hubs::detach" [SUCCESS];
    /// Zeroes the counters of the hub and its queues.
    "iqr_reset_stat_h" (hub: Hub) = "hubs::reset_counters" [SUCCESS];
    /// Sets how far hub time is from system time.
    "iqr_set_dtime" (hub: Hub, delta: In(Quadword)) = "hubs::set_delta" [SUCCESS INVARG];
    /// Gives hub time.
    "iqr_time" (hub: Hub, time: Out(Quadword)) = "hubs::time" [SUCCESS];

    /// Adds a queue, unless it exists.
    "iqr_add_message_q" (hub: Hub, name: QueueName, max_messages: Number, stale_time: Number, queue_type: Number, max_mesg_size: Number)
        = "queues::add" [ADDED SUCCESS INVARG DELETING MAXMSGQUEUES];
    /// Changes a queue's settings.
    "iqr_modify_q" (hub: Hub, name: QueueName, max_messages: Number, stale_time: Number, queue_type: Number, max_mesg_size: Number)
        = "queues::modify" [SUCCESS INVARG NOTFOUND DELETING];
    /// Deletes a queue once nobody is connected to it.
    "iqr_delete_q" (hub: Hub, name: QueueName) = "queues::delete" [SUCCESS NOTFOUND];
    /// Zeroes a queue's counters.
    "iqr_reset_stat_q" (hub: Hub, name: QueueName) = "queues::reset_counters" [SUCCESS NOTFOUND];
    /// Gives a queue's settings and counters.
    "iqr_message_info" (hub: Hub, name: QueueName, q_info: Out(Record("MQDDEF")), qidx: Index)
        = "queues::info" [SUCCESS];
    /// Connects to a queue as a reader.
    "iqr_connect_read" (hub: Hub, name: QueueName, event_sync: Number, qidx: Out(Longword))
        = "reading::connect" [SUCCESS INVARG NOTFOUND DELETING MAXMSGQUEUES TOOMANYRDR ss::ILLEFC ss::UNASEFC];
    /// Connects to a queue as a writer.
    "iqr_connect_write" (hub: Hub, name: QueueName, qidx: Out(Longword))
        = "writing::connect" [SUCCESS NOTFOUND DELETING MAXMSGQUEUES];
    /// Ends a connection.
    "iqr_disconnect_q" (hub: Hub, name: QueueName, qidx: Index) = "queues::disconnect" [SUCCESS];

    /// Writes a message.
    "iqr_write_q" (hub: Hub, name: QueueName, buffer: Source, qidx: Index)
        = "writing::write" [SUCCESS NOTCONWRITE INVUSERBUF MQDFULL NOTFOUND];
    /// Writes a message that starts with its header.
    "iqr_rtr_write_q" (hub: Hub, name: QueueName, buffer: Source, qidx: Index)
        = "writing::write_routed" [SUCCESS NOTCONWRITE INVUSERBUF MQDFULL NOTFOUND];
    /// Reserves room for a message that is built in pieces.
    "iqr_allocate_msgblks" (hub: Hub, name: QueueName, msg_size: Number, hmb_blck: Out(Longword), qidx: Index)
        = "writing::allocate" [SUCCESS NOTCONWRITE INVUSERBUF MQDFULL INVARG NOMEMORY];
    /// Copies a piece into a reserved message.
    "iqr_fill_msgblks" (hub: Hub, name: QueueName, size: Number, offset: Number, buffer: Piece, hmb_blck: Number, qidx: Index)
        = "writing::fill" [SUCCESS NOTCONWRITE INVHMB INVARG INVUSERBUF];
    /// Puts a reserved message on the queue.
    "iqr_thread_msgblks" (hub: Hub, name: QueueName, hmb_blck: Number, qidx: Index)
        = "writing::thread" [SUCCESS NOTCONWRITE INVHMB INVUSERBUF];
    /// Gives a reserved message's room back.
    "iqr_deallocate_msgblks" (hub: Hub, name: QueueName, hmb_blck: Number, qidx: Index)
        = "writing::deallocate" [SUCCESS NOTCONWRITE INVHMB];

    /// Reads a message's header and body.
    "iqr_read_q" (hub: Hub, name: QueueName, buffer: Destination, qidx: Index)
        = "reading::read" [SUCCESS NOMESS NOTCONREAD USRBUFSML];
    /// Waits for a message and reads it.
    "iqr_read_qw" (hub: Hub, name: QueueName, buffer: Destination, qidx: Index)
        = "reading::read_waiting" [SUCCESS NOTCONREAD USRBUFSML];
    /// Reads a message; if there is none, calls the AST when one arrives.
    "iqr_read_qn" (hub: Hub, name: QueueName, buffer: Destination, qidx: Index, [Nullable] ast: Ast, astprm: AstParameter)
        = "reading::read_or_notify" [SUCCESS NOMESS NOTCONREAD USRBUFSML];
    /// Gives the next message's header, without reading the message.
    "iqr_read_hmb" (hub: Hub, name: QueueName, header: Out(Record("HDRDEF")), qidx: Index)
        = "reading::peek_header" [SUCCESS NOMESS NOTCONREAD];
    /// Reads the next piece of a message.
    "iqr_read_segment" (hub: Hub, header: Out(Record("HDRDEF")), buffer_size: Number, buffer: Destination, qidx: Index)
        = "reading::read_segment" [SUCCESS LASTSEG NOMESS NOTCONREAD USRBUFSML INVARG];
    /// Removes the message that was read.
    "iqr_ack_read" (hub: Hub, name: QueueName, qidx: Index) = "reading::acknowledge" [SUCCESS NOMESS NOTCONREAD];
    /// Puts the message that was read back at the front.
    "iqr_backup_rna" (hub: Hub, name: QueueName, qidx: Index) = "reading::put_back" [SUCCESS NOMESS NOTCONREAD];

    // Not in the original.

    /// Waits a limited time for a message and reads it.
    "iqr_read_qt" (hub: Hub, name: QueueName, buffer: Destination, qidx: Index, milliseconds: Number)
        = "reading::read_within" [SUCCESS TIMEOUT NOTCONREAD USRBUFSML];
    /// Gives the full sequence number and length of the message last seen.
    "iqr_read_info" (hub: Hub, name: QueueName, sequence: Out(Quadword), length: Out(Longword), qidx: Index)
        = "reading::last_seen" [SUCCESS NOMESS NOTCONREAD];
    /// Gives a file descriptor that becomes readable when a message is there.
    "iqr_poll_fd" (hub: Hub, name: QueueName, fd: Out(Longword), qidx: Index)
        = "reading::poll_descriptor" [SUCCESS NOTCONREAD];
    /// Opens a transaction, which the hub block's writes and acknowledgements join.
    "iqr_begin_h" (hub: Hub) = "transactions::begin" [SUCCESS INTRANS];
    /// Makes all of the transaction take effect at once.
    "iqr_commit_h" (hub: Hub) = "transactions::commit" [SUCCESS NOTRANS MQDFULL];
    /// Forgets the transaction's writes, and puts its messages back.
    "iqr_rollback_h" (hub: Hub) = "transactions::roll_back" [SUCCESS NOTRANS];
    /// Copies a condition's text.
    "iqr_get_text" (status: Number, buffer: Destination, [Optional] length: Out(Word))
        = "texts::copy_condition" [SUCCESS USRBUFSML];
    /// Copies the detail of this thread's last failure.
    "iqr_get_detail" (buffer: Destination, [Optional] length: Out(Word)) = "texts::copy_detail" [SUCCESS USRBUFSML];
    /// Gives the path for a VMS file specification.
    "iqr_file_path" (spec: Source, path: Destination, [Optional] length: Out(Word), [Optional] default_type: Source)
        = "texts::file_path" [SUCCESS USRBUFSML BADFILESPEC];
    /// A condition's text.
    "iqr_status_text" (status: Number) -> Text = "texts::condition" [];
    /// The detail of this thread's last failure; the next failure replaces it.
    "iqr_error_detail" () -> Text = "texts::detail" [];
    /// A descriptor of any contiguous variable, as %DESCR gave on VMS.
    "iqr_descr" (variable: Variable) -> Descriptor = "arguments::describe" [];
}
