//! Opens a connection to a router.

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use iqr::hub::Waiter;
use rustls::pki_types::ServerName;
use socket2::SockRef;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpStream, lookup_host};
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::tls::{self, Credentials};
use super::{Fault, Link, Stream, tune};
use crate::router::config::Node;
use crate::router::wire::{Frame, GREETING, Open};

/// For each step: finding the addresses, trying one, and the TLS handshake.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

/// On a long link the send buffer limits the rate. Linux gives twice what is asked for, up to one
/// setting, and by itself grows a buffer up to another. So it pays to ask only on some systems.
static WIDER_SEND_BUFFER: LazyLock<Option<usize>> = LazyLock::new(|| {
    const USEFUL_BYTES: usize = 16 << 20;
    let setting = |name: &str| {
        let text = std::fs::read_to_string(format!("/proc/sys/net/{name}")).ok()?;
        text.split_whitespace().last()?.parse::<usize>().ok()
    };
    let asked = setting("core/wmem_max")?.min(USEFUL_BYTES);
    (2 * asked > setting("ipv4/tcp_wmem")?).then_some(asked)
});

pub struct Call {
    pub node: Node,
    pub tls: Option<Arc<Credentials>>,
    pub open: Open,
    /// The limit on the router's long frames, which may come right behind its answer.
    pub frame_bytes: usize,
}

/// Returns at once. The router's answer is the link's first frame.
pub fn dial(runtime: &Handle, call: Call, waiter: Arc<Waiter>) -> Link {
    let (link, socket) = Link::new(waiter);
    link.accept_frames_of(call.frame_bytes);
    runtime.spawn(async move {
        let connected = tokio::select! {
            connected = connect(&call) => connected,
            () = socket.inbox.closed() => return,
        };
        match connected {
            Ok(stream) => socket.run(stream, call.open.heartbeat).await,
            Err(error) => {
                let cause = format!("cannot connect: {}", tls::explain(&error));
                socket.shared.fail(Fault::Broken(cause));
            }
        }
    });
    link
}

async fn within<T>(patience: Duration, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let late = |_| io::Error::other(format!("no answer in {} s", patience.as_secs_f32()));
    timeout(patience, step).await.map_err(late)?
}

async fn connect(call: &Call) -> io::Result<Box<dyn Stream>> {
    let Node { host, port } = &call.node;
    let patience = LEAST_PATIENCE.max(2 * call.open.heartbeat);
    let mut socket = Err(io::Error::other("the name has no address"));
    for address in within(patience, lookup_host((host.as_str(), *port))).await? {
        socket = within(patience, TcpStream::connect(address)).await;
        if socket.is_ok() {
            break;
        }
    }
    let socket = socket?;
    tune(&socket)?;
    if let Some(bytes) = *WIDER_SEND_BUFFER {
        SockRef::from(&socket).set_send_buffer_size(bytes)?;
    }
    let mut stream: Box<dyn Stream> = match &call.tls {
        Some(credentials) => {
            let name = ServerName::try_from(host.clone()).map_err(io::Error::other)?;
            Box::new(within(patience, credentials.connector.connect(name, socket)).await?)
        }
        None => Box::new(socket),
    };
    let request = [&GREETING[..], &Frame::Open(call.open.clone()).encode()].concat();
    stream.write_all(&request).await?;
    stream.flush().await?;
    Ok(stream)
}
