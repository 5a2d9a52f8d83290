//! TLS and sign-in settings.

use secrecy::ExposeSecret;

use super::*;

const PEM: &str = "-----BEGIN CERTIFICATE-----\nAAAABBBB\n-----END CERTIFICATE-----\n";
const PLAIN: &str = "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n";
const JAAS: &str =
    "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required";

fn security(setup: &Setup) -> Security {
    setup.load().sink.connection.security
}

#[test]
fn a_password_comes_from_jaas_or_from_its_own_property() {
    for (rest, expected) in [
        (format!("{JAAS} username=\"me\" password=\"hunter2\";"), SECRET),
        (format!("{JAAS} \\\r\n  password = 'a \"b;=' \\\r\n  username=me"), "a \"b;="),
        (format!(r#"{JAAS} username="me" password="a\\"b\\\\";"#), "a\"b\\"),
        (format!("{JAAS} username='me' password='old';\nsasl.password=née"), "née"),
    ] {
        let sasl = security(&Setup::properties(format!("{PLAIN}{rest}"))).sasl;
        let Some(Sasl::Password { username, password, .. }) = sasl else { panic!("{sasl:?}") };
        assert_eq!((&*username, password.expose_secret()), ("me", expected));
    }
}

#[test]
fn oauth_in_either_spelling() {
    let shared = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\n\
                  sasl.oauthbearer.token.endpoint.url=https://idp/token\n";
    let java = "sasl.login.callback.handler.class=a.b.secured.OAuthBearerLoginCallbackHandler\n\
                sasl.jaas.config=a.OAuthBearerLoginModule required clientId='id' \
                clientSecret='hunter2' scope='a b' extension_pool='p';";
    let native = "sasl.oauthbearer.method=OIDC\nsasl.oauthbearer.client.id=id\n\
                  sasl.oauthbearer.client.secret=hunter2\nsasl.oauthbearer.scope=a b\n\
                  sasl.oauthbearer.extensions=pool=p";
    for spelled in [java, native] {
        let sasl = security(&Setup::properties(format!("{shared}{spelled}"))).sasl;
        let Some(Sasl::OAuth(client)) = sasl else { panic!("{sasl:?}") };
        assert_eq!((&*client.client_id, client.client_secret.expose_secret()), ("id", SECRET));
        assert_eq!((client.scope, &*client.extensions["pool"]), (some("a b"), "p"));
    }
}

#[test]
fn checks_are_on_unless_turned_off() {
    for (line, checks, notes) in [
        ("", (true, true), 0),
        ("ssl.endpoint.identification.algorithm=", (true, false), 0),
        ("ssl.endpoint.identification.algorithm=none", (true, false), 0),
        ("enable.ssl.certificate.verification=false", (false, true), 1),
    ] {
        let pipeline = Setup::properties(format!("security.protocol=ssl\n{line}")).load();
        let tls = pipeline.source.connection.security.tls.unwrap();
        assert_eq!(
            ((tls.verify_certificate, tls.verify_host_name), pipeline.notes.len()),
            (checks, notes)
        );
    }
}

#[test]
fn pem_may_be_a_file_or_on_one_line() {
    let on_one_line = format!(
        "ssl.truststore.certificates={}",
        PEM.replace("AB", "A\nB").replace('\n', " \\\n ")
    );
    let escaped = format!("ssl.ca.pem={}", PEM.replace('\n', "\\\\n"));
    for line in ["ssl.ca.location=ca.pem", &on_one_line, &escaped] {
        let setup = Setup::properties(format!("security.protocol=SSL\n{line}")).file("ca.pem", PEM);
        let store = security(&setup).tls.unwrap().authorities.unwrap();
        assert_eq!(
            (store.format, store.content.expose_secret()),
            (StoreFormat::Pem, PEM.as_bytes())
        );
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let tls = |line: &str| format!("security.protocol=SSL\n{line}");
    let sasl = |name: &str| format!("security.protocol=SASL_SSL\nsasl.mechanism={name}\n");
    for (file, fact) in [
        ("sasl.password=hunter2".into(), "needs security.protocol"),
        ("ssl.ca.location=ca.pem".into(), "needs security.protocol"),
        ("security.protocol=SASL_SSL".into(), "needs sasl.mechanism"),
        (format!("{PLAIN}sasl.password=hunter2"), "needs sasl.username"),
        (format!("{PLAIN}sasl.username=me\nsasl.password=hunter2\\n\\u0001x"), "control character"),
        (format!("{PLAIN}{JAAS} password=\"hunter2"), "write it as"),
        (format!("{PLAIN}{JAAS} hunter2=x;"), "not supported"),
        (format!("{PLAIN}{JAAS}\npassword=\"hunter2\";"), "end a line with"),
        (sasl("GSSAPI"), "Kerberos"),
        (sasl("AWS_MSK_IAM"), "MSK IAM"),
        (
            "sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required;".into(),
            "Kerberos",
        ),
        ("sasl.client.callback.handler.class=software.amazon.msk.auth.iam.H".into(), "MSK IAM"),
        (sasl("OAUTHBEARER"), "token.endpoint.url"),
        (
            sasl("OAUTHBEARER") + "sasl.oauthbearer.token.endpoint.url=http://a:hunter2@idp",
            "no password",
        ),
        (tls("ssl.truststore.location=old.store"), "JKS"),
        (tls("ssl.truststore.location=absent\nssl.truststore.type=JKS"), "JKS"),
        (tls("ssl.ca.location=absent"), "cannot read \"absent\""),
        (tls("ssl.ca.location=a.wasm"), "neither PEM"),
        (tls("ssl.certificate.location=ca.pem"), "needs its key"),
        (
            tls("ssl.certificate.location=ca.pem\nssl.key.location=-----BEGIN hunter2"),
            "cannot read",
        ),
    ] {
        let setup = Setup::properties(file).file("ca.pem", PEM);
        setup.file("old.store", b"\xfe\xed\xfe\xed\0\0\0\x02").is_refused(&[fact]);
    }
}
