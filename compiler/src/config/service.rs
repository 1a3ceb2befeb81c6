//! `[[verification.service]]`

use super::Service;
use super::defaults::SERVICE_READY_TIMEOUT;
use super::table::Table;
use super::value::{UniqueNames, Value};
use crate::ir::{OWN_PORT, with_any_port};
use crate::lower::is_http_url;
use crate::text::excerpt;

pub(super) fn read(table: &mut Table<'_>, names: &mut UniqueNames) -> Option<Service> {
    let name = table.require("name").and_then(|value| names.add(&value));
    let command = table.require("command").and_then(|value| value.text());
    let ready = table.require("ready").and_then(|value| ready(&value));
    let mut ready_timeout = SERVICE_READY_TIMEOUT;
    table.set("ready_seconds", &mut ready_timeout, Value::timeout);
    let has_port = ready.as_ref().is_none_or(|it| it.contains(OWN_PORT));
    let mut env = Vec::new();
    for (name, value) in table.get("env").map_or(Vec::new(), |it| it.entries()) {
        env.extend(variable(name, &value, has_port));
    }
    Some(Service {
        name: name?,
        command: command?,
        ready: ready?,
        ready_timeout,
        env,
    })
}

fn ready(value: &Value<'_>) -> Option<String> {
    let written = value.text()?;
    let url = with_any_port(&written).replace(OWN_PORT, "1");
    let Some(address) = url.strip_prefix("tcp://") else {
        if is_http_url(&url) {
            return Some(written);
        }
        let message = format!("`{}` is not a URL", excerpt(&written));
        return value.reject(message, "start it with `http://`, `https://` or `tcp://`");
    };
    let (host, port) = address.rsplit_once(':').unwrap_or_default();
    if host.is_empty()
        || host.contains(['/', '@', '$'])
        || !matches!(port.parse(), Ok(1..=u16::MAX))
    {
        let message = format!("`{}` is not a host and a port", excerpt(&written));
        return value.reject(message, "write it as in `tcp://localhost:5432`");
    }
    Some(written)
}

fn variable(name: String, value: &Value<'_>, has_port: bool) -> Option<(String, String)> {
    let text = value.string()?;
    if name.is_empty() || name.contains(['=', '\0']) || text.contains('\0') {
        let message = format!("`{}` cannot be set as a variable", excerpt(&name));
        return value.reject(message, "write it as in `env = { PGDATA = \"data\" }`");
    }
    if text.contains(OWN_PORT) && !has_port {
        let message = "this service gets no free port, since its `ready` has no `${PORT}`";
        return value.reject(message, "write `ready` as in `tcp://localhost:${PORT}`");
    }
    Some((name, text))
}
