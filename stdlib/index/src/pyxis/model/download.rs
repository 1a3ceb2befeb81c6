//! Fetches one file of the model. This is the only use that Pyxis makes of the network.

use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};
use zurdo_host::{Interrupts, Workspace, proxy};

use super::{Error, MODEL, Pinned, REVISION};

const ENDPOINT: &str = "https://huggingface.co";
/// A slow line may take as long as it needs, but not a silent one.
const SILENCE: Duration = Duration::from_secs(60);
const CHUNK_BYTES: usize = 64 << 10;
const MAX_REDIRECTS: usize = 10;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The content, once it has passed its checksum. `progress` hears how many bytes have come.
pub(super) fn fetch(
    workspace: &Workspace,
    file: &Pinned,
    interrupts: &Interrupts,
    progress: &dyn Fn(usize),
) -> Result<Vec<u8>, Error> {
    let endpoint = workspace
        .var("HF_ENDPOINT")
        .map_or(ENDPOINT.into(), |it| it.to_string_lossy());
    let url = format!(
        "{}/{MODEL}/resolve/{REVISION}/{}",
        endpoint.trim_end_matches('/'),
        file.name
    );
    let failed = |why: String| Error::Download {
        url: url.clone(),
        why,
    };
    // On its own thread, since a blocked read notices neither a signal nor silence.
    let (sender, chunks) = mpsc::sync_channel(16);
    let (address, limit) = (url.clone(), file.bytes + 1);
    let workspace = workspace.clone();
    thread::spawn(move || {
        send_body(&workspace, &address, limit, &sender).or_else(|error| sender.send(Err(error)))
    });
    let (mut content, mut last_heard) = (Vec::new(), Instant::now());
    loop {
        interrupts.urgent().map_or(Ok(()), Err)?;
        match chunks.recv_timeout(Duration::from_millis(50)) {
            Ok(chunk) => {
                content.extend(chunk.map_err(|error| failed(error.to_string()))?);
                last_heard = Instant::now();
                progress(content.len());
            }
            Err(RecvTimeoutError::Disconnected) => return file.check(content).map_err(failed),
            Err(RecvTimeoutError::Timeout) if last_heard.elapsed() < SILENCE => {}
            Err(RecvTimeoutError::Timeout) => {
                return Err(failed(format!("nothing came for {} s", SILENCE.as_secs())));
            }
        }
    }
}

/// Follows redirects itself, since each host may have another proxy, or none.
fn get(workspace: &Workspace, url: &str) -> Result<Response<Body>, Failure> {
    let mut address: Uri = url.parse()?;
    for _ in 0..=MAX_REDIRECTS {
        let proxy = proxy::for_address(workspace, &address)?;
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = Agent::config_builder()
            .user_agent(concat!("zurdo/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build())
            .proxy(proxy.as_deref().map(ureq::Proxy::new).transpose()?)
            .max_redirects(0);
        let response = config.build().new_agent().get(&address).call()?;
        match response.headers().get("location") {
            Some(location) if response.status().is_redirection() => {
                address = resolved(&address, location.to_str()?).parse()?;
            }
            _ => return Ok(response),
        }
    }
    Err("too many redirects".into())
}

/// The whole address that `location` stands for in an answer from `base`.
fn resolved(base: &Uri, location: &str) -> String {
    let scheme = base.scheme_str().unwrap_or_default();
    let authority = base.authority().map_or("", |it| it.as_str());
    let first_segment = location.split(['/', '?']).next().unwrap_or_default();
    if first_segment.ends_with(':') {
        location.to_owned()
    } else if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{authority}{location}")
    } else if location.starts_with('?') {
        format!("{scheme}://{authority}{}{location}", base.path())
    } else {
        let (folder, _) = base.path().rsplit_once('/').unwrap_or_default();
        format!("{scheme}://{authority}{folder}/{location}")
    }
}

fn send_body(
    workspace: &Workspace,
    url: &str,
    limit: u64,
    chunks: &SyncSender<Result<Vec<u8>, Failure>>,
) -> Result<(), Failure> {
    let mut body = get(workspace, url)?.into_body().into_reader().take(limit);
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let length = body.read(&mut buffer)?;
        if length == 0 || chunks.send(Ok(buffer[..length].to_vec())).is_err() {
            return Ok(());
        }
    }
}
