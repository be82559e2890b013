//! The server, and which requests it answers.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use tokio::sync::Semaphore;

use super::{Site, metrics, page};

const MAX_CONNECTIONS: usize = 512;
const MAX_REQUEST_BYTES: usize = 16 << 10;
const TIME_TO_ASK: Duration = Duration::from_secs(5);
const TIME_TO_READ: Duration = Duration::from_secs(60);

const PLAIN: &str = "text/plain; charset=utf-8";
const HTML: &str = "text/html; charset=utf-8";
/// Even if a name did get into the page as markup, it could run and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
    img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Serves on a thread of its own until the process ends.
pub fn start(listener: std::net::TcpListener, site: Arc<Site>) -> io::Result<()> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    let thread = std::thread::Builder::new().name("web".into());
    thread
        .spawn(move || runtime.block_on(accept(listener, site)))
        .map(drop)
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    let seats = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(seat) = seats.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let site = site.clone();
                tokio::spawn(async move {
                    let _ = tokio::time::timeout(TIME_TO_READ, serve(stream, &site)).await;
                    drop(seat);
                });
            }
            // Out of descriptors, most likely, until some connection ends.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn serve(stream: TcpStream, site: &Site) {
    let Ok(own) = stream.local_addr() else { return };
    let answer =
        |request| std::future::ready(Ok::<_, Infallible>(answer(site, own.ip(), &request)));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(TIME_TO_ASK)
        .max_buf_size(MAX_REQUEST_BYTES)
        .keep_alive(false)
        .half_close(true)
        .serve_connection(TokioIo::new(stream), service_fn(answer));
    let _ = connection.await;
}

/// Without its port, which a tunnel or a proxy may have changed.
pub fn host_of(authority: &str) -> String {
    let is_port = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if is_port(port) && (host.ends_with(']') || !host.contains(':')) => host,
        _ => authority,
    };
    let bare = host.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    bare.unwrap_or(host)
        .trim_end_matches('.')
        .to_ascii_lowercase()
}

/// Any web site can make a browser call this port, under a name of that site's own.
fn is_for_us(site: &Site, own: IpAddr, request: &Request<Incoming>) -> bool {
    let is_ours = |authority: &str| {
        let host = host_of(authority);
        let is_own = |address: IpAddr| address.is_loopback() || address == own.to_canonical();
        host == "localhost" || host.parse().is_ok_and(is_own) || site.hosts.contains(&host)
    };
    let hosts = Vec::from_iter(request.headers().get_all(header::HOST));
    let in_target = request.uri().authority();
    matches!(hosts[..], [host] if host.to_str().is_ok_and(is_ours))
        && in_target.is_none_or(|it| is_ours(it.as_str()))
}

fn answer(site: &Site, own: IpAddr, request: &Request<Incoming>) -> Response<Full<Bytes>> {
    let (status, kind, body) = if !is_for_us(site, own, request) {
        let refusal = "This server does not answer to that host name; see iqr web --allow-host.\n";
        (StatusCode::FORBIDDEN, PLAIN, refusal.into())
    } else if ![Method::GET, Method::HEAD].contains(request.method()) {
        (
            StatusCode::METHOD_NOT_ALLOWED,
            PLAIN,
            "Nothing can be changed here.\n".into(),
        )
    } else {
        content(site, request)
    };
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
        (header::ALLOW, "GET, HEAD"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

fn content(site: &Site, request: &Request<Incoming>) -> (StatusCode, &'static str, Bytes) {
    let query = request.uri().query().unwrap_or_default();
    let query: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
    let given = |name: &str| query.get(name).map_or("", |value| value.as_ref());
    let (kind, body) = match request.uri().path() {
        "/" => (HTML, page::overview(&site.snapshot(), given("find")).into()),
        "/queue" => match page::queue(&site.snapshot(), given("hub"), given("name")) {
            Ok(page) => (HTML, page.into()),
            Err(page) => return (StatusCode::NOT_FOUND, HTML, page.into()),
        },
        path @ "/metrics" => (metrics::CONTENT_TYPE, site.shared(path, metrics::text)),
        path @ "/status.json" => ("application/json", site.shared(path, |it| it.to_json())),
        "/page.css" => ("text/css; charset=utf-8", include_str!("page.css").into()),
        "/page.js" => (
            "text/javascript; charset=utf-8",
            include_str!("page.js").into(),
        ),
        "/icon.svg" => ("image/svg+xml", include_str!("icon.svg").into()),
        _ => {
            return (
                StatusCode::NOT_FOUND,
                PLAIN,
                "There is /, /metrics and /status.json.\n".into(),
            );
        }
    };
    (StatusCode::OK, kind, body)
}
