use super::{
    secured::{Secured, oauth, password},
    token_server::TokenServer,
};

pub fn passwords_work(secured: &Secured) {
    for mechanism in ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] {
        secured.copy(&secured.address("SASLTLS"), &password(mechanism, "alice")).works();
    }
    let java = "security.protocol=SASL_PLAINTEXT\r\nsasl.mechanism=SCRAM-SHA-256\r\nacks=all\r\n\
        sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\\r\n  \
        username=\"alice\" \\\r\n  password=\"alice-secret\";\r\nkey.serializer=StringSerializer\r\n";
    let mut copy = secured.copy(&secured.address("SASL"), java);
    copy.pipeline = copy.pipeline.exactly_once();
    copy.drain().succeeded().said(&["key.serializer is ignored"]);
    copy.assert_done();
}

pub fn a_wrong_password_or_mechanism_is_named(secured: &Secured) {
    let address = secured.address("SASLTLS");
    for mechanism in ["PLAIN", "SCRAM-SHA-512"] {
        let properties = password(mechanism, "alice") + "sasl.password=wrong-secret";
        secured.copy(&address, &properties).fails(1, &["authentication", "password", "alice"]);
    }
    let mut writer_alone = secured.copy(&address, &password("PLAIN", "alice"));
    writer_alone.pipeline = writer_alone.pipeline.set("sink.properties.sasl.username", "bob");
    writer_alone.fails(1, &["password", "bob"]);
    let properties = password("SCRAM-SHA-512", "alice") + "security.protocol=SASL_PLAINTEXT";
    secured
        .copy(&secured.address("SASL"), &properties)
        .fails(1, &["does not offer", "SCRAM-SHA-256"]);
}

pub fn oauth_shares_a_token_between_the_planes(secured: &Secured) {
    let server = TokenServer::start(&secured.folder, 3600);
    secured.copy(&secured.address("SASLTLS"), &oauth(&server)).works();
    assert_eq!(server.issued(), 2, "one for the source and one for the sink");
}

pub fn a_refusal_of_the_token_server_is_named(secured: &Secured) {
    let server = TokenServer::start(&secured.folder, 3600);
    let with = |line: &str| secured.copy(&secured.address("SASLTLS"), &(oauth(&server) + line));
    with("sasl.oauthbearer.client.secret=wrong-secret")
        .fails(1, &["invalid_client", "client secret"]);
    with("https.ca.location=").fails(1, &["token server", "not trusted", "https.ca.location"]);
    with("sasl.oauthbearer.scope=nobody").fails(1, &["refused the token", "app"]);
}

pub fn each_missing_acl_is_named_and_the_documented_ones_suffice(secured: &Secured) {
    let mut copy = secured.copy(&secured.address("SASLTLS"), &password("PLAIN", "bob"));
    let (input, output) = (copy.input.name.clone(), copy.output.name.clone());
    let group = copy.pipeline.name.clone();
    let allow = |what: String| {
        let args =
            format!("--add --allow-principal User:bob --resource-pattern-type prefixed {what}");
        secured.administer("org.apache.kafka.tools.AclCommand", &args);
    };
    copy.fails(1, &["not authorized", &input]);
    allow(format!("--operation Read --topic {input}"));
    copy.fails(1, &["not authorized", &output]);
    allow(format!("--operation Describe --topic {output}"));
    copy.fails(1, &["not authorized", &group]);
    allow(format!("--operation Read --group {group}"));
    copy.fails(1, &["not authorized", "Write on the output topics"]);
    allow(format!("--operation Write --topic {output}"));
    copy.works();

    copy.input.fill(10..20);
    copy.pipeline = copy.pipeline.exactly_once();
    copy.drain().failed(1, &["not authorized", "transactional ids"]);
    allow(format!("--operation Write --transactional-id {group}"));
    copy.works();
}
