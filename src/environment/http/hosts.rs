//! The hosts that a project may call.

use reqwest::Url;

#[derive(Clone, Debug)]
pub(crate) struct Host {
    name: String,
    /// `None` stands for the usual port of the scheme.
    port: Option<u16>,
}

impl Host {
    /// `NAME` or `NAME:PORT`.
    pub fn parse(written: &str) -> Option<Host> {
        let written = written.trim();
        if written.contains(['/', '\\', '@', '?', '#', '*']) {
            return None;
        }
        // A URL drops the usual port of its scheme, and these two differ in that.
        let [plain, secure] = ["http", "https"].map(|it| Url::parse(&format!("{it}://{written}")));
        let (plain, secure) = (plain.ok()?, secure.ok()?);
        Some(Host {
            name: plain.host_str()?.into(),
            port: plain.port().or(secure.port()),
        })
    }

    fn admits(&self, url: &Url) -> bool {
        url.host_str() == Some(&self.name)
            && match self.port {
                Some(port) => url.port_or_known_default() == Some(port),
                None => url.port().is_none(),
            }
    }
}

/// The error says why this may not be called.
pub(super) fn check(hosts: &[Host], url: &Url) -> Result<(), String> {
    if !["http", "https"].contains(&url.scheme()) {
        return Err("an address must start with http:// or https://".into());
    }
    if hosts.iter().any(|host| host.admits(url)) {
        return Ok(());
    }
    let port = url.port().map_or(String::new(), |port| format!(":{port}"));
    Err(format!(
        "{}{port} is not among the `hosts` under [http] in mas.toml",
        url.host_str().unwrap_or_default()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_listed_names_and_ports_are_admitted() {
        let hosts = ["Shop.Test", "other.test:80", "[::1]:8080"].map(|it| Host::parse(it).unwrap());
        for (url, is_admitted) in [
            ("https://shop.test/a", true),
            ("http://SHOP.test:80", true),
            ("http://other.test", true),
            ("http://[0:0::1]:8080/", true),
            ("https://other.test", false),
            ("http://shop.test:443", false),
            ("http://shop.test.elsewhere.test", false),
            ("http://a.shop.test", false),
            ("http://shop.test@elsewhere.test", false),
            ("ftp://shop.test", false),
        ] {
            let verdict = check(&hosts, &Url::parse(url).unwrap());
            assert_eq!(verdict.is_ok(), is_admitted, "{url}");
        }
        for written in ["", "https://shop.test", "shop.test/a", "*.test", "a:b"] {
            assert!(Host::parse(written).is_none(), "{written}");
        }
    }
}
