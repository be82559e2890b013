//! One connection to a server. It is never mended, since what the client had kept would then
//! overtake what the server had lost.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_nats::{
    Client, ConnectOptions, Event, HeaderMap, Message, Request, RequestErrorKind, Subject,
    Subscriber,
};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::bridge::plan::{Access, Secret};
use crate::bridge::trouble::{Attempt, Trouble};

/// More than any lane has on its way. The client drops what does not fit.
const CAPACITY: usize = 1 << 16;
const NEVER: Duration = Duration::from_secs(86_400);
const FAREWELL_TIME: Duration = Duration::from_millis(50);

/// The connection moves only during a call of one of its methods.
pub struct Link {
    client: Client,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    news: Arc<News>,
    api: String,
    pub timeout: Duration,
}

/// Of the connection's end, or of a complaint of the server's to which a request gets no answer.
#[derive(Default)]
struct News {
    cause: OnceLock<String>,
    has_come: Notify,
}

/// A subject of our own, and all below it.
pub struct Inbox {
    pub subject: String,
    subscriber: Subscriber,
}

pub enum Answer {
    Given(Value),
    Refused { code: u64, text: String },
}

impl Answer {
    pub fn of(payload: &[u8]) -> Self {
        let value = serde_json::from_slice(payload).unwrap_or(Value::Null);
        match &value["error"] {
            Value::Null if value.is_object() => Self::Given(value),
            error => Self::Refused {
                code: error["err_code"].as_u64().unwrap_or(0),
                text: error["description"]
                    .as_str()
                    .unwrap_or("the answer is not JetStream's")
                    .into(),
            },
        }
    }

    /// `action` completes "cannot …".
    pub fn or_fail(self, action: impl std::fmt::Display) -> Attempt<Value> {
        match self {
            Self::Given(value) => Ok(value),
            Self::Refused { text, .. } => Err(Trouble(format!("cannot {action}: {text}"))),
        }
    }

    /// The same, but `None` for the error `missing`.
    pub fn unless(self, missing: u64, action: impl std::fmt::Display) -> Attempt<Option<Value>> {
        match self {
            Self::Refused { code, .. } if code == missing => Ok(None),
            answer => answer.or_fail(action).map(Some),
        }
    }
}

fn options(access: &Access) -> std::io::Result<ConnectOptions> {
    let mut options = match &access.secret {
        None => ConnectOptions::new(),
        Some(Secret::Credentials(text)) => ConnectOptions::with_credentials(text)?,
        Some(Secret::Seed(seed)) => ConnectOptions::with_nkey(seed.clone()),
        Some(Secret::Token(token)) => ConnectOptions::with_token(token.clone()),
        Some(Secret::Password { user, password }) => {
            ConnectOptions::with_user_and_password(user.clone(), password.clone())
        }
    };
    if let Some(authority) = &access.authority {
        options = options.add_root_certificates(authority.clone());
    }
    if let Some((certificate, key)) = &access.identity {
        options = options.add_client_certificate(certificate.clone(), key.clone());
    }
    Ok(options
        .require_tls(access.needs_tls)
        .connection_timeout(access.timeout)
        .ping_interval(access.timeout / 2)
        .ignore_discovered_servers()
        .client_capacity(CAPACITY)
        .subscription_capacity(CAPACITY))
}

impl Link {
    /// Tries each server once, in random order. `name` is what their monitoring shows.
    pub fn connect(access: &Access, name: &str) -> Attempt<Self> {
        let cannot = |cause: &dyn std::fmt::Display| {
            Trouble(format!(
                "cannot connect to {}: {cause}",
                access.servers.join(", ")
            ))
        };
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| cannot(&cause))?;
        let (news, is_made) = (Arc::<News>::default(), Arc::new(AtomicBool::new(false)));
        let (told, was_made) = (news.clone(), is_made.clone());
        let options = options(access)
            .map_err(|cause| cannot(&cause))?
            .name(name)
            .reconnect_delay_callback(move |_| match was_made.load(Ordering::Relaxed) {
                true => NEVER,
                false => Duration::ZERO,
            })
            .event_callback(move |event| {
                told.note(event);
                std::future::ready(())
            });
        let client = match runtime.block_on(options.connect(&access.servers)) {
            Ok(client) => client,
            Err(cause) => {
                runtime.shutdown_background();
                return Err(cannot(&cause));
            }
        };
        is_made.store(true, Ordering::Relaxed);
        let domain = access.domain.as_ref();
        Ok(Self {
            client,
            runtime: Some(runtime),
            news,
            api: domain.map_or("$JS.API".into(), |domain| format!("$JS.{domain}.API")),
            timeout: access.timeout,
        })
    }

    fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime
            .as_ref()
            .expect("it is not dropped")
            .block_on(work)
    }

    pub fn server(&self) -> String {
        self.client.server_info().server_name
    }

    pub fn is_to_cluster(&self) -> bool {
        self.client.server_info().cluster.is_some()
    }

    pub fn has_release(&self, major: i64, minor: i64, patch: i64) -> bool {
        self.client.is_server_compatible(major, minor, patch)
    }

    /// Of headers and body together.
    pub fn max_payload(&self) -> usize {
        self.client.max_payload()
    }

    pub fn api_subject(&self, call: &str) -> String {
        format!("{}.{call}", self.api)
    }

    fn check(&self) -> Attempt {
        self.news
            .cause
            .get()
            .map_or(Ok(()), |cause| Err(Trouble(cause.clone())))
    }

    /// Sends and receives what can be without waiting.
    pub fn drive(&self) -> Attempt {
        self.run(tokio::task::yield_now());
        self.check()
    }

    /// `None` if the time runs out.
    fn wait<T>(&self, work: impl Future<Output = T>, patience: Duration) -> Attempt<Option<T>> {
        self.check()?;
        let done = self.run(async {
            tokio::select! {
                biased;
                done = timeout(patience, work) => done.ok(),
                () = self.news.has_come.notified() => None,
            }
        });
        done.map_or_else(|| self.check().map(|()| None), |done| Ok(Some(done)))
    }

    /// Keeps the connection alive meanwhile.
    pub fn pause(&self, length: Duration) -> Attempt {
        self.wait(std::future::pending::<()>(), length).map(drop)
    }

    pub fn silence(&self, what: &str) -> Trouble {
        Trouble(format!("no answer to {what} in {:?}", self.timeout))
    }

    /// A call of JetStream's API, such as `STREAM.INFO.ORDERS`.
    pub fn call(&self, call: &str, request: &Value) -> Attempt<Answer> {
        self.request(self.api_subject(call), request)
    }

    pub fn request(&self, subject: String, request: &Value) -> Attempt<Answer> {
        let payload = Some(request).filter(|it| !it.is_null());
        let payload = payload.map_or(String::new(), Value::to_string);
        let request = Request::new().payload(payload.into()).timeout(None);
        match self.wait(
            self.client.send_request(subject.clone(), request),
            self.timeout,
        )? {
            Some(Ok(answer)) => Ok(Answer::of(&answer.payload)),
            Some(Err(error)) if error.kind() == RequestErrorKind::NoResponders => Err(Trouble(
                format!("nobody answers {subject}: JetStream is off there, or has no leader"),
            )),
            Some(Err(error)) => Err(Trouble(format!("{subject}: {error}"))),
            None => Err(self.silence(&subject)),
        }
    }

    pub fn inbox(&self) -> Attempt<Inbox> {
        let subject = self.client.new_inbox();
        let subscriber = self.run(self.client.subscribe(format!("{subject}.*")));
        let subscriber =
            subscriber.map_err(|error| Trouble(format!("cannot subscribe: {error}")))?;
        Ok(Inbox {
            subject,
            subscriber,
        })
    }

    /// It leaves with the next wait or [`Self::drive`].
    pub fn send(
        &self,
        subject: Subject,
        reply: Option<String>,
        headers: HeaderMap,
        body: Bytes,
    ) -> Attempt {
        let sent = async {
            match reply {
                None => self.client.publish(subject, body).await,
                Some(reply) => {
                    let reply = Subject::from(reply);
                    self.client
                        .publish_with_reply_and_headers(subject, reply, headers, body)
                        .await
                }
            }
        };
        let mut sent = std::pin::pin!(sent);
        let sent = match (&mut sent).now_or_never() {
            Some(sent) => sent,
            None => self
                .wait(sent, self.timeout)?
                .ok_or_else(|| self.silence("what was sent"))?,
        };
        sent.map_err(|error| Trouble(format!("cannot send: {error}")))
    }

    /// With no patience, only what has arrived by the last wait.
    pub fn receive(&self, inbox: &mut Inbox, patience: Duration) -> Attempt<Option<Message>> {
        match inbox.subscriber.next().now_or_never() {
            Some(message) => Ok(message),
            None if patience.is_zero() => Ok(None),
            None => Ok(self.wait(inbox.subscriber.next(), patience)?.flatten()),
        }
    }
}

impl News {
    fn note(&self, event: Event) {
        let cause = match event {
            Event::Disconnected | Event::Closed => "the connection has ended".into(),
            Event::ServerError(error) => format!("the server says: {error}"),
            Event::SlowConsumer(_) => "the server has sent more than was asked for".into(),
            _ => return,
        };
        self.cause.get_or_init(|| cause);
        // Two threads may be waiting, or one be about to.
        self.has_come.notify_waiters();
        self.has_come.notify_one();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Last acknowledgements may be waiting.
        let _ = self.wait(self.client.flush(), FAREWELL_TIME);
        self.runtime
            .take()
            .into_iter()
            .for_each(Runtime::shutdown_background);
    }
}
