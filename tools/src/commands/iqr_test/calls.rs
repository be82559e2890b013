//! The library's C calls, made as a program makes them, so that the menu shows a program's statuses.
#![allow(unsafe_code, reason = "this is the C boundary, from the caller's side")]

use std::ffi::{CStr, c_char, c_int};
use std::marker::PhantomData;

use iqr::vms::condition::Condition;
use iqr::vms::queue_type::HEADER_BYTES;
use iqr::vms::records::{EFN_C_ENF, HBKDEF};

pub type Header = [u8; HEADER_BYTES];

/// The 64-bit form, which has room for any length.
#[repr(C)]
struct Descriptor<'a> {
    must_be_one: u16,
    data_type: u8,
    class: u8,
    must_be_minus_one: i32,
    length: usize,
    address: *const u8,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Descriptor<'a> {
    fn at(address: *const u8, length: usize) -> Self {
        Self {
            must_be_one: 1,
            data_type: 14,
            class: 1,
            must_be_minus_one: -1,
            length,
            address,
            bytes: PhantomData,
        }
    }

    fn of(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::at(bytes.as_ref().as_ptr(), bytes.as_ref().len())
    }

    fn to_fill(bytes: &'a mut [u8]) -> Self {
        Self::at(bytes.as_mut_ptr(), bytes.len())
    }
}

type Text<'a> = &'a Descriptor<'a>;

// SAFETY: as `iqr.h` declares them. Each address is a reference, each descriptor borrows its bytes,
// and only this module, which fills none but those made by `to_fill`, can make a descriptor.
unsafe extern "C" {
    safe fn iqr_attach_h(hub: &mut HBKDEF, name: Text, queues: isize) -> Condition;
    safe fn iqr_connect_read(hub: &HBKDEF, name: Text, flag: isize, index: &mut u32) -> Condition;
    safe fn iqr_connect_write(hub: &HBKDEF, name: Text, index: &mut u32) -> Condition;
    safe fn iqr_disconnect_q(hub: &HBKDEF, name: Text, index: &u32) -> Condition;
    safe fn iqr_write_q(hub: &HBKDEF, name: Text, body: Text, index: &u32) -> Condition;
    safe fn iqr_read_qt(
        hub: &HBKDEF,
        name: Text,
        buffer: Text,
        index: &u32,
        wait: isize,
    ) -> Condition;
    safe fn iqr_read_q(hub: &HBKDEF, name: Text, buffer: Text, index: &u32) -> Condition;
    safe fn iqr_read_hmb(hub: &HBKDEF, name: Text, header: &mut Header, index: &u32) -> Condition;
    safe fn iqr_read_info(
        hub: &HBKDEF,
        name: Text,
        sequence: &mut u64,
        length: &mut u32,
        index: &u32,
    ) -> Condition;
    safe fn iqr_read_segment(
        hub: &HBKDEF,
        header: &mut Header,
        size: isize,
        buffer: Text,
        index: &u32,
    ) -> Condition;
    safe fn iqr_ack_read(hub: &HBKDEF, name: Text, index: &u32) -> Condition;
    safe fn iqr_backup_rna(hub: &HBKDEF, name: Text, index: &u32) -> Condition;
    safe fn iqr_allocate_msgblks(
        hub: &HBKDEF,
        name: Text,
        size: isize,
        block: &mut u32,
        index: &u32,
    ) -> Condition;
    safe fn iqr_fill_msgblks(
        hub: &HBKDEF,
        name: Text,
        size: usize,
        offset: usize,
        piece: Text,
        block: usize,
        index: &u32,
    ) -> Condition;
    safe fn iqr_thread_msgblks(hub: &HBKDEF, name: Text, block: usize, index: &u32) -> Condition;
    safe fn iqr_deallocate_msgblks(
        hub: &HBKDEF,
        name: Text,
        block: usize,
        index: &u32,
    ) -> Condition;
    safe fn iqr_add_message_q(
        hub: &HBKDEF,
        name: Text,
        messages: isize,
        minutes: isize,
        flags: isize,
        bytes: isize,
    ) -> Condition;
    safe fn iqr_modify_q(
        hub: &HBKDEF,
        name: Text,
        messages: isize,
        minutes: isize,
        flags: isize,
        bytes: isize,
    ) -> Condition;
    safe fn iqr_delete_q(hub: &HBKDEF, name: Text) -> Condition;
    safe fn iqr_error_detail() -> *const c_char;
}

pub fn detail() -> String {
    // SAFETY: the call gives a C string, which lasts until this thread's next failure.
    unsafe { CStr::from_ptr(iqr_error_detail()) }
        .to_string_lossy()
        .into_owned()
}

pub fn attach(hub: &mut HBKDEF, name: &str) -> Condition {
    iqr_attach_h(hub, &Descriptor::of(name), 0)
}

/// The most messages, the stale minutes, the flags and the longest body.
pub fn define(hub: &HBKDEF, queue: &str, is_new: bool, settings: [c_int; 4]) -> Condition {
    let call = if is_new {
        iqr_add_message_q
    } else {
        iqr_modify_q
    };
    let [messages, minutes, flags, bytes] = settings.map(|it| it as isize);
    call(hub, &Descriptor::of(queue), messages, minutes, flags, bytes)
}

pub fn delete(hub: &HBKDEF, queue: &str) -> Condition {
    iqr_delete_q(hub, &Descriptor::of(queue))
}

#[derive(Clone)]
pub struct Connection {
    pub hub: HBKDEF,
    pub queue: String,
    pub reads: bool,
    pub index: u32,
}

impl Connection {
    fn name(&self) -> Descriptor<'_> {
        Descriptor::of(&self.queue)
    }

    pub fn connect(&mut self) -> Condition {
        let name = Descriptor::of(&self.queue);
        match self.reads {
            true => iqr_connect_read(&self.hub, &name, EFN_C_ENF as isize, &mut self.index),
            false => iqr_connect_write(&self.hub, &name, &mut self.index),
        }
    }

    pub fn disconnect(&self) -> Condition {
        iqr_disconnect_q(&self.hub, &self.name(), &self.index)
    }

    pub fn write(&self, body: &[u8]) -> Condition {
        iqr_write_q(&self.hub, &self.name(), &Descriptor::of(body), &self.index)
    }

    /// `buffer` gets the header and the body.
    pub fn read(&self, buffer: &mut [u8], wait_milliseconds: Option<c_int>) -> Condition {
        let (name, buffer) = (self.name(), Descriptor::to_fill(buffer));
        match wait_milliseconds {
            Some(wait) => iqr_read_qt(&self.hub, &name, &buffer, &self.index, wait as isize),
            None => iqr_read_q(&self.hub, &name, &buffer, &self.index),
        }
    }

    /// Of the message that was seen last.
    pub fn length(&self) -> usize {
        let (mut sequence, mut length) = (0, 0);
        iqr_read_info(
            &self.hub,
            &self.name(),
            &mut sequence,
            &mut length,
            &self.index,
        );
        length as usize
    }

    pub fn read_header(&self, header: &mut Header) -> Condition {
        iqr_read_hmb(&self.hub, &self.name(), header, &self.index)
    }

    pub fn read_segment(&self, header: &mut Header, piece: &mut [u8]) -> Condition {
        let size = piece.len() as isize;
        iqr_read_segment(
            &self.hub,
            header,
            size,
            &Descriptor::to_fill(piece),
            &self.index,
        )
    }

    pub fn acknowledge(&self) -> Condition {
        iqr_ack_read(&self.hub, &self.name(), &self.index)
    }

    pub fn back_up(&self) -> Condition {
        iqr_backup_rna(&self.hub, &self.name(), &self.index)
    }

    /// `body_at` gives the byte at each offset.
    pub fn write_in_pieces(
        &self,
        bytes: c_int,
        piece_bytes: usize,
        body_at: fn(usize) -> u8,
    ) -> Condition {
        let (hub, name, index, mut block) = (&self.hub, self.name(), &self.index, 0);
        let mut status = iqr_allocate_msgblks(hub, &name, bytes as isize, &mut block, index);
        if !status.is_success() {
            return status;
        }
        let (bytes, block) = (bytes as usize, block as usize);
        for offset in (0..bytes).step_by(piece_bytes) {
            let piece = Vec::from_iter((offset..bytes.min(offset + piece_bytes)).map(body_at));
            if status.is_success() {
                let described = Descriptor::of(&piece);
                status =
                    iqr_fill_msgblks(hub, &name, piece.len(), offset, &described, block, index);
            }
        }
        if status.is_success() {
            status = iqr_thread_msgblks(hub, &name, block, index);
        }
        if !status.is_success() && status != Condition::UNCONFIRMED {
            iqr_deallocate_msgblks(hub, &name, block, index);
        }
        status
    }
}
