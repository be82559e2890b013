//! Moves frames between a socket and its link, with heartbeats and within bounded memory.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

use super::Stream;
use super::link::{Fault, Received, Shared, Socket};
use crate::router::wire::{
    BATCH_BYTES, Code, Frame, GREETING, HEADER_BYTES, HEARTBEAT, Header, OUT_OF_TURN, Open,
    Refusal, SHORT_FRAME_BYTES,
};

const MISSED_HEARTBEATS: u32 = 3;
/// Frames that one connection has received and its thread has not dealt with.
const INBOX_BYTES: usize = 1 << 20;
/// For single long messages, on all connections together.
static LONG_FRAMES: Semaphore = Semaphore::const_new(256 << 20);
/// They are counted in steps, so that a frame that stalls holds only what has come.
const LONG_STEP_BYTES: usize = 1 << 20;
const ROOM_TIME: Duration = Duration::from_secs(10);
/// A frame that has begun must bring so many bytes in each such time.
const PACE: (usize, Duration) = (16 << 10, Duration::from_secs(30));
/// Closing with bytes unread would reset the connection, and the peer might miss our last frames.
const LINGER: Duration = Duration::from_secs(2);
static LINGERING: Semaphore = Semaphore::const_new(64);

static OPEN_SOCKETS: AtomicUsize = AtomicUsize::new(0);

struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        OPEN_SOCKETS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Waits for the sockets of links that have been dropped.
pub async fn all_closed() {
    let closed = async {
        while OPEN_SOCKETS.load(Ordering::Relaxed) != 0 {
            sleep(Duration::from_millis(2)).await;
        }
    };
    let _ = timeout(LINGER, closed).await;
}

pub(super) fn broken(error: &io::Error) -> Fault {
    Fault::Broken(match error.kind() {
        io::ErrorKind::UnexpectedEof => "the connection ended abruptly".into(),
        _ => super::tls::explain(error),
    })
}

impl Socket {
    /// `heartbeat` is zero for none.
    pub async fn run(self, stream: Box<dyn Stream>, heartbeat: Duration) {
        OPEN_SOCKETS.fetch_add(1, Ordering::Relaxed);
        let _counted = Counted;
        let (inbox, shared) = (&self.inbox, &*self.shared);
        let (input, output) = tokio::io::split(stream);
        let mut input = Input {
            stream: BufReader::new(input),
            silence: Some(heartbeat * MISSED_HEARTBEATS).filter(|time| !time.is_zero()),
        };
        let reading = async {
            tokio::select! {
                fault = input.pass_frames(inbox, shared) => shared.fail(fault),
                () = inbox.closed() => {}
            }
            let _ = tokio::io::copy(&mut input.stream, &mut tokio::io::sink()).await;
        };
        let writing = async {
            if let Err(error) = write_frames(output, self.outbox, shared, heartbeat).await {
                // The peer's last frames may tell more, and the reading side is about to get them.
                sleep(Duration::from_millis(20)).await;
                shared.fail(broken(&error));
            }
        };
        let lingering = async {
            inbox.closed().await;
            // Sockets that linger count toward no limit, so they must be few and hold little.
            if let Ok(_place) = LINGERING.try_acquire()
                && !shared.is_congested()
            {
                sleep(LINGER).await;
            }
        };
        tokio::select! {
            biased;
            _ = async { tokio::join!(reading, writing) } => {}
            () = lingering => {}
        }
    }
}

async fn write_frames(
    mut output: impl AsyncWrite + Unpin,
    mut outbox: UnboundedReceiver<Vec<u8>>,
    shared: &Shared,
    heartbeat: Duration,
) -> io::Result<()> {
    loop {
        let next = match heartbeat.is_zero() {
            true => Ok(outbox.recv().await),
            false => timeout(heartbeat, outbox.recv()).await,
        };
        match next {
            Ok(Some(frame)) => {
                output.write_all(&frame).await?;
                shared.count_sent(frame.len());
            }
            Ok(None) => return output.shutdown().await,
            Err(_) => output.write_all(&Frame::Heartbeat.encode()).await?,
        }
        output.flush().await?;
    }
}

struct Input<R> {
    stream: R,
    silence: Option<Duration>,
}

impl<R: AsyncRead + Unpin> Input<R> {
    async fn pass_frames(&mut self, inbox: &UnboundedSender<Received>, shared: &Shared) -> Fault {
        let room = Arc::new(Semaphore::new(INBOX_BYTES));
        loop {
            match self.frame(&room, shared).await {
                Ok(received) if received.kind == HEARTBEAT => {}
                Ok(received) => {
                    let _ = inbox.send(received);
                    shared.wake();
                }
                Err(fault) => return fault,
            }
        }
    }

    async fn frame(&mut self, room: &Arc<Semaphore>, shared: &Shared) -> Result<Received, Fault> {
        let header = self.header().await?;
        let bytes = header.payload_bytes;
        let agreed = shared.frame_limit.load(Ordering::SeqCst);
        let limit = SHORT_FRAME_BYTES.max(if header.may_be_long() { agreed } else { 0 });
        check_length(&header, limit)?;
        // While there is no room nothing is read, so the peer's silence does not count.
        let share = bytes.clamp(SHORT_FRAME_BYTES, INBOX_BYTES) as u32;
        let own = room.clone().acquire_many_owned(share).await;
        let (mut payload, mut common) = (Vec::new(), None::<SemaphorePermit<'static>>);
        self.fill(&mut payload, bytes.min(BATCH_BYTES)).await?;
        while payload.len() < bytes {
            let step = LONG_STEP_BYTES.min(bytes - payload.len());
            let more = room_for_long_frame(step).await?;
            match &mut common {
                Some(common) => common.merge(more),
                none => *none = Some(more),
            }
            let length = payload.len() + step;
            self.fill(&mut payload, length).await?;
        }
        header.check(&payload).map_err(Fault::offence)?;
        Ok(Received {
            kind: header.kind,
            payload,
            _room: (own.map_err(|_| Fault::Closed)?, common),
        })
    }

    async fn header(&mut self) -> Result<Header, Fault> {
        let mut bytes = Vec::with_capacity(HEADER_BYTES);
        if self.read_some(&mut bytes, HEADER_BYTES).await? == 0 {
            return Err(Fault::Closed);
        }
        self.fill(&mut bytes, HEADER_BYTES).await?;
        Header::decode(std::array::from_fn(|at| bytes[at])).map_err(Fault::offence)
    }

    async fn fill(&mut self, bytes: &mut Vec<u8>, length: usize) -> Result<(), Fault> {
        bytes.reserve(length - bytes.len());
        while bytes.len() < length {
            let goal = length.min(bytes.len() + PACE.0);
            let filling = async {
                while bytes.len() < goal {
                    if self.read_some(bytes, length).await? == 0 {
                        return Err(broken(&io::ErrorKind::UnexpectedEof.into()));
                    }
                }
                Ok(())
            };
            let filled = timeout(PACE.1, filling).await;
            filled.map_err(|_| Fault::offence("a frame came too slowly"))??;
        }
        Ok(())
    }

    async fn read_some(&mut self, bytes: &mut Vec<u8>, length: usize) -> Result<usize, Fault> {
        let mut rest = (&mut self.stream).take((length - bytes.len()) as u64);
        let reading = rest.read_buf(bytes);
        let read = match self.silence {
            Some(silence) => timeout(silence, reading).await.map_err(|_| {
                Fault::Broken(format!("no heartbeat for {} s", silence.as_secs_f32()))
            })?,
            None => reading.await,
        };
        read.map_err(|error| broken(&error))
    }
}

/// Frames that are half in could wait for each other for ever, so one gives up.
async fn room_for_long_frame(bytes: usize) -> Result<SemaphorePermit<'static>, Fault> {
    let room = timeout(ROOM_TIME, LONG_FRAMES.acquire_many(bytes as u32)).await;
    let refusal = || Refusal::new(Code::Busy, "too many long messages are on their way in");
    room.ok()
        .and_then(Result::ok)
        .ok_or_else(|| Fault::Offence(refusal()))
}

fn check_length(header: &Header, limit: usize) -> Result<(), Fault> {
    if header.payload_bytes <= limit {
        return Ok(());
    }
    let text = format!(
        "a frame has {} bytes; the limit is {limit}",
        header.payload_bytes
    );
    Err(Fault::Offence(Refusal::new(Code::TooLong, text)))
}

/// Reads the greeting and the request that a connection starts with, and nothing more.
pub async fn read_first_frame(stream: impl AsyncRead + Unpin) -> Result<Open, Fault> {
    let mut input = Input {
        stream,
        silence: None,
    };
    let mut greeting = Vec::with_capacity(GREETING.len());
    while greeting.len() < GREETING.len() {
        if input.read_some(&mut greeting, GREETING.len()).await? == 0 {
            return Err(Fault::Closed);
        }
        if !GREETING.starts_with(&greeting) {
            return Err(Fault::Broken(
                "the peer does not speak IQR's protocol".into(),
            ));
        }
    }
    let header = input.header().await?;
    check_length(&header, SHORT_FRAME_BYTES)?;
    let mut payload = Vec::new();
    input.fill(&mut payload, header.payload_bytes).await?;
    header.check(&payload).map_err(Fault::offence)?;
    match Frame::decode(header.kind, &payload) {
        Ok(Frame::Open(open)) => Ok(open),
        Ok(_) => Err(Fault::offence(OUT_OF_TURN)),
        Err(cause) => Err(Fault::offence(cause)),
    }
}
