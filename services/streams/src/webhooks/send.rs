//! One try at one message, signed as Standard Webhooks specifies.

use std::{error::Error, sync::OnceLock, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use braid_accounts::ServerKey;
use braid_domain::now;
use hmac::{Hmac, KeyInit, Mac};
use ipnet::IpNet;
use reqwest::{Client, header::CONTENT_TYPE, redirect::Policy};
use sha2::Sha256;
use url::Url;

use super::address::Reach;
use crate::{Message, Webhook};

const ANSWER_WITHIN: Duration = Duration::from_secs(15);

pub struct Sender {
    pub reach: Reach,
    key: ServerKey,
    /// Made when it is first needed, since that reads the system's root certificates.
    client: OnceLock<reqwest::Result<Client>>,
}

impl Sender {
    pub fn new(networks: Vec<IpNet>, key: ServerKey) -> Self {
        Self { reach: Reach(networks.into()), key, client: OnceLock::new() }
    }

    /// The secret as its receiver is given it.
    pub fn secret(&self, webhook: &Webhook) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(self.signing_key(webhook)))
    }

    /// The error says why the message was not taken.
    pub async fn send(&self, webhook: &Webhook, message: &Message) -> Result<(), String> {
        let url = Url::parse(&webhook.url).map_err(|error| cause(&error))?;
        self.reach.check_literal(&url).map_err(|error| cause(&error))?;
        let (time, body) = (now(), serde_json::to_string(message).map_err(|it| cause(&it))?);
        let signature = Hmac::<Sha256>::new_from_slice(&self.signing_key(webhook))
            .expect("HMAC takes a key of any length")
            .chain_update(format!("{}.{time}.{body}", message.id))
            .finalize();
        let client = self.client.get_or_init(|| {
            // A proxy would resolve the name itself, and a redirect may name an address.
            let builder = Client::builder().no_proxy().redirect(Policy::none());
            let builder = builder.dns_resolver(self.reach.clone()).timeout(ANSWER_WITHIN);
            builder.user_agent(concat!("braid/", env!("CARGO_PKG_VERSION"))).build()
        });
        let request = (client.as_ref().map_err(|error| cause(error))?.post(url))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &message.id)
            .header("webhook-timestamp", time)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes())),
            );
        match request.body(body).send().await.map_err(|it| cause(&it.without_url()))?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("the endpoint answered {status}")),
        }
    }

    /// It comes from the server's key, so no database or export holds it.
    fn signing_key(&self, webhook: &Webhook) -> [u8; 32] {
        self.key.sign(&[b"webhook secret", webhook.id.as_bytes()])
    }
}

fn cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| format!("{:.300}", error.to_string()), cause)
}
