//! What the recio and SAS calls return. The numbers are in programs, and on the wire.

use std::ffi::CStr;

macro_rules! codes {
    ($($code:ident = $number:literal, $name:literal, $meaning:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Rc {
            $(#[doc = $meaning] $code = $number,)*
        }

        impl Rc {
            pub const ALL: &[Self] = &[$(Self::$code),*];

            pub fn name(self) -> &'static CStr {
                match self {
                    $(Self::$code => $name,)*
                }
            }

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$code => $meaning,)*
                }
            }
        }
    };
}

codes! {
    Ok = 0, c"IQR_RC_OK", "Done.";
    Eof = 1, c"IQR_RC_EOF", "The queue is empty.";
    Invalid = 2, c"IQR_RC_INVALID", "An argument is wrong, or the handle does not allow the call.";
    TooLong = 3, c"IQR_RC_TOO_LONG", "It does not fit the server's buffer, the queue or yours.";
    Full = 4, c"IQR_RC_FULL", "The queue or its hub has no room.";
    Busy = 5, c"IQR_RC_BUSY", "Another has the queue, or the server has too many clients.";
    NoQueue = 6, c"IQR_RC_NO_QUEUE", "There is no such queue or hub, or no longer.";
    NotAllowed = 7, c"IQR_RC_NOT_ALLOWED", "This host or user may not.";
    NoLink = 8, c"IQR_RC_NO_LINK", "The server cannot be reached. Nothing was done.";
    Unknown = 9, c"IQR_RC_UNKNOWN", "The link or the disk failed. It may or may not have been done.";
    Mismatch = 10, c"IQR_RC_MISMATCH", "The message has other values than those asked for.";
    NoMessage = 11, c"IQR_RC_NO_MESSAGE", "No query has brought a message.";
    NotDeleted = 12, c"IQR_RC_NOT_DELETED", "The queue was closed, and stays since it has messages.";
    Failed = 13, c"IQR_RC_FAILED", "Anything else.";
}

impl Rc {
    pub fn of(number: i32) -> Option<Self> {
        Self::ALL.iter().copied().find(|rc| *rc as i32 == number)
    }
}
