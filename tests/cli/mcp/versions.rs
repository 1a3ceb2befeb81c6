//! Where the versions of the protocol ask for different things.

use serde_json::{Value, json};

use super::{Client, hello, served};

const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";

/// `params` as a request without a handshake has them.
fn stateless(version: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    params
}

fn search(arguments: Value) -> Value {
    json!({"name": "search_symbols", "arguments": arguments})
}

#[test]
fn a_session_of_2025_11_25_lets_the_model_read_what_is_wrong_with_its_arguments() {
    let repo = served();
    // The second is answered with the first, and then has to be served as that.
    for asked in ["2025-11-25", "2026-07-28"] {
        let mut client = Client::start(&repo, "");
        client.ask("initialize", hello(asked));
        let refusal = client.call("search_symbols", json!({})).unwrap_err();
        assert!(refusal.contains("needs `name`"), "{refusal}");
        let unknown = client.ask("tools/call", json!({"name": "no_such"}));
        assert_eq!(unknown["error"]["code"], -32602);
        assert_eq!(client.ask("ping", json!({}))["result"], json!({}));

        let list = client.ask("tools/list", json!({}));
        assert_eq!(
            Vec::from_iter(list["result"].as_object().unwrap().keys()),
            ["tools"]
        );
        client.send("{not json");
        assert_eq!(client.receive().get("id"), None);
    }
}

#[test]
fn a_client_of_2026_07_28_needs_no_handshake() {
    let repo = served();
    let mut client = Client::start(&repo, "");
    let mut ask = |method, params| {
        let reply = client.ask(method, stateless("2026-07-28", params));
        let result = reply["result"].clone();
        assert_eq!(result["resultType"], "complete", "{reply}");
        assert_eq!(result["_meta"][SERVER_INFO]["name"], "zurdo", "{reply}");
        result
    };
    let found = ask("tools/call", search(json!({"name": "load"})));
    assert!(
        found["content"][0]["text"]
            .as_str()
            .unwrap()
            .contains("src/lib.rs:2:")
    );
    assert_eq!(ask("tools/call", search(json!({})))["isError"], true);

    let discovery = ask("server/discover", json!({}));
    let versions = [
        "2024-11-05",
        "2025-03-26",
        "2025-06-18",
        "2025-11-25",
        "2026-07-28",
    ];
    assert_eq!(discovery["supportedVersions"], json!(versions));
    assert_eq!(discovery["capabilities"], json!({"tools": {}}));
    // The tools follow the config, which can change at any time.
    for result in [discovery, ask("tools/list", json!({}))] {
        assert_eq!(
            json!([result["ttlMs"], result["cacheScope"]]),
            json!([0, "private"])
        );
    }
}

#[test]
fn a_request_without_a_handshake_is_held_to_its_version() {
    let repo = served();
    let mut client = Client::start(&repo, "");
    let error = &client.ask("tools/list", stateless("2099-01-01", json!({})))["error"];
    assert_eq!(error["code"], -32022);
    assert_eq!(error["data"]["supported"][4], "2026-07-28");

    let ping = client.ask("ping", stateless("2026-07-28", json!({})));
    assert_eq!(ping["error"]["code"], -32601);
    let only_version = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    assert_eq!(
        client.ask("tools/list", only_version)["error"]["code"],
        -32602
    );
}
