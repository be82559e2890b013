//! Listens, and keeps strangers cheap until they have said who they are and what they want.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use socket2::{Domain, Type};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinHandle};
use tokio::time::{sleep, timeout};

use super::access::{self, Peer};
use super::session;
use crate::failure::{Failure, Outcome};
use crate::router::config::Config;
use crate::router::net::{self, Fault, Stream, tls};
use crate::router::server::Router;
use crate::router::wire::{Code, Frame, Refusal};
use crate::serving::log;

const MAX_STRANGERS: usize = 256;
const GREETING_TIME: Duration = Duration::from_secs(10);
const TLS_HANDSHAKE: u8 = 0x16;
const BACKLOG: i32 = 1024;

pub struct Door {
    place: (Option<IpAddr>, u16),
    listener: Option<std::net::TcpListener>,
    task: Option<JoinHandle<()>>,
}

fn listen(address: IpAddr, port: u16) -> io::Result<std::net::TcpListener> {
    let address = SocketAddr::new(address, port);
    let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

impl Door {
    pub fn bind(config: &Config) -> Outcome<Self> {
        Self::bind_to((config.listen, config.port))
    }

    fn bind_to(place @ (address, port): (Option<IpAddr>, u16)) -> Outcome<Self> {
        let listener = match address {
            Some(address) => listen(address, port),
            None => listen(Ipv6Addr::UNSPECIFIED.into(), port)
                .or_else(|_| listen(Ipv4Addr::UNSPECIFIED.into(), port)),
        };
        let at = address.map_or(String::new(), |address| format!(" of {address}"));
        let failure = |cause| Failure::io(format_args!("listen on port {port}{at}"), &cause);
        Ok(Self {
            place,
            listener: Some(listener.map_err(failure)?),
            task: None,
        })
    }

    pub fn open(&mut self, router: &Arc<Router>) -> Outcome {
        let _inside = router.runtime.enter();
        let listener = self.listener.take().map(TcpListener::from_std).transpose();
        let listener = listener.map_err(|cause| Failure::io("listen", &cause))?;
        self.task = listener.map(|listener| tokio::spawn(accept(listener, router.clone())));
        Ok(())
    }

    /// Moves to the file's address and port. If that fails, it stays.
    pub fn follow(&mut self, config: &Config, router: &Arc<Router>) -> Outcome {
        if self.place == (config.listen, config.port) {
            return Ok(());
        }
        // The two addresses may overlap.
        if let Some(task) = self.task.take() {
            task.abort();
            let _ = router.runtime.block_on(task);
        }
        let (door, outcome) = match Self::bind(config) {
            Ok(door) => (door, Ok(())),
            Err(failure) => (Self::bind_to(self.place)?, Err(failure)),
        };
        *self = door;
        self.open(router).and(outcome)
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.task.iter().for_each(JoinHandle::abort);
    }
}

/// Connections that have not made their request yet, oldest first.
#[derive(Default)]
struct Strangers(Vec<(IpAddr, AbortHandle)>);

impl Strangers {
    /// Gives the address that lost a connection to make room. It is the one that has the most, so
    /// that a flood pushes out only itself.
    fn add(&mut self, address: IpAddr, task: AbortHandle) -> Option<IpAddr> {
        self.0.retain(|(_, task)| !task.is_finished());
        self.0.push((address, task));
        if self.0.len() <= MAX_STRANGERS {
            return None;
        }
        let mut counts = HashMap::<IpAddr, usize>::new();
        for (address, _) in &self.0 {
            *counts.entry(*address).or_default() += 1;
        }
        let most = counts.values().max()?;
        let oldest = self
            .0
            .iter()
            .position(|(address, _)| counts[address] == *most)?;
        let (address, task) = self.0.remove(oldest);
        task.abort();
        Some(address)
    }
}

async fn accept(listener: TcpListener, router: Arc<Router>) {
    let mut strangers = Strangers::default();
    loop {
        match listener.accept().await {
            Ok((socket, from)) => {
                let address = from.ip().to_canonical();
                let task = tokio::spawn(meet(socket, address, router.clone()));
                if let Some(flooder) = strangers.add(address, task.abort_handle()) {
                    turn_away(
                        &router,
                        log::NONE,
                        &flooder.to_string(),
                        "too many connections say nothing",
                    );
                }
                // The traffic shares this thread.
                tokio::task::yield_now().await;
            }
            Err(error) => {
                log::sparingly(
                    log::NONE,
                    log::NONE,
                    format_args!("cannot accept a connection: {error}"),
                );
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

pub(super) fn turn_away(router: &Router, queue: &str, peer: &str, cause: &str) {
    router.refused.fetch_add(1, Ordering::Relaxed);
    log::sparingly(queue, peer, format_args!("refused: {cause}"));
}

async fn meet(socket: TcpStream, address: IpAddr, router: Arc<Router>) {
    let met = timeout(GREETING_TIME, greet(socket, address, &router)).await;
    match met.unwrap_or_else(|_| Err(Fault::Broken("it made no request in time".into()))) {
        // Port scanners and load balancers do that all day.
        Ok(()) | Err(Fault::Closed) => {}
        Err(fault) => turn_away(&router, log::NONE, &address.to_string(), fault.text()),
    }
}

async fn refuse(stream: &mut impl Stream, refusal: Refusal) {
    let _ = stream.write_all(&Frame::Refused(refusal).encode()).await;
    let _ = stream.shutdown().await;
    // Closing with bytes unread would reset the connection before the peer has read this.
    let mut nowhere = tokio::io::sink();
    let _ = timeout(
        Duration::from_secs(1),
        tokio::io::copy(stream, &mut nowhere),
    )
    .await;
}

/// Takes the TLS handshake, if the peer begins one.
async fn identify(
    mut socket: TcpStream,
    address: IpAddr,
    router: &Router,
) -> Result<(Box<dyn Stream>, Peer), Fault> {
    let mut first = [0];
    if net::tune(&socket).is_err() || !matches!(socket.peek(&mut first).await, Ok(1)) {
        return Err(Fault::Closed);
    }
    if router.settings().config.service.is_some() {
        net::limit_unacknowledged(&socket);
    }
    let own = socket.local_addr().map(|own| own.ip().to_canonical());
    let mut peer = Peer {
        address,
        is_this_host: address.is_loopback() || own.is_ok_and(|own| own == address),
        names: None,
    };
    if first != [TLS_HANDSHAKE] {
        return Ok((Box::new(socket), peer));
    }
    let Some(credentials) = router.settings().tls.clone() else {
        let advice = router
            .settings()
            .config
            .advice("a Certificate line", "--certificate");
        let cause = format!("the peer speaks TLS; {advice}");
        refuse(&mut socket, Refusal::new(Code::Protocol, &cause)).await;
        return Err(Fault::Broken(cause));
    };
    let stream = credentials.acceptor.accept(socket).await;
    let stream = stream.map_err(|error| Fault::Broken(format!("TLS: {}", tls::explain(&error))))?;
    let chain = stream.get_ref().1.peer_certificates();
    peer.names = chain.and_then(<[_]>::first).map(tls::names_in);
    Ok((Box::new(stream), peer))
}

async fn greet(socket: TcpStream, address: IpAddr, router: &Arc<Router>) -> Result<(), Fault> {
    let (mut stream, peer) = identify(socket, address, router).await?;
    let open = match net::read_first_frame(&mut stream).await {
        Err(Fault::Offence(refusal)) => {
            refuse(&mut stream, refusal.clone()).await;
            return Err(Fault::Offence(refusal));
        }
        open => open?,
    };
    let (queue, name, heartbeat) = (open.title(), peer.name(), open.heartbeat);
    let granted = access::grant(&router.settings().config, &peer, &open);
    match granted.and_then(|grant| session::start(router, peer, open, grant)) {
        Ok(socket) => drop(tokio::spawn(socket.run(stream, heartbeat))),
        Err(access::Denial { refusal, advice }) => {
            let queue = if queue.is_empty() { log::NONE } else { &queue };
            turn_away(router, queue, &name, &format!("{}; {advice}", refusal.text));
            refuse(&mut stream, refusal).await;
        }
    }
    Ok(())
}
