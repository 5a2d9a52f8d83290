use super::secured::{Secured, TLS, password};

pub fn the_broker_is_checked(secured: &Secured) {
    let address = secured.address("TLS");
    let by_number = address.replace("localhost", "127.0.0.1");
    secured.copy(&address, TLS).works();
    let untrusted = ["certificate", "not trusted", "ssl.ca.location"];
    secured.copy(&address, "security.protocol=SSL").fails(1, &untrusted);
    secured.copy(&address, &format!("{TLS}ssl.ca.location=stranger.pem")).fails(1, &untrusted);
    secured.copy(&by_number, TLS).fails(1, &["not trusted", "host name 127.0.0.1"]);
    secured.copy(&by_number, &format!("{TLS}ssl.endpoint.identification.algorithm=")).works();
    let trusting = "security.protocol=SSL\nenable.ssl.certificate.verification=false";
    secured.copy(&by_number, trusting).works();
}

pub fn client_certificates_work_in_every_form(secured: &Secured) {
    secured.run("openssl pkey -in alice.key -aes256 -passout pass:key-secret -out locked.key");
    secured.run(
        "openssl pkcs12 -export -in alice.pem -inkey alice.key -passout pass:store-secret -out alice.p12",
    );
    secured.run(
        "keytool -importcert -noprompt -file ca.pem -storepass trust-secret -keystore trust.p12",
    );
    let continued = |file| secured.text(file).trim().replace('\n', " \\\n");
    let files = format!("{TLS}ssl.certificate.location=alice.pem\nssl.key.location=locked.key\n");
    let stores = "security.protocol=SSL\nssl.keystore.type=PKCS12\nssl.keystore.location=alice.p12\n\
                  ssl.truststore.location=trust.p12\nssl.truststore.password=trust-secret\n";
    let inline = format!(
        "security.protocol=SSL\nssl.keystore.type=PEM\nssl.keystore.certificate.chain={}\n\
         ssl.keystore.key={}\nssl.truststore.certificates={}",
        continued("alice.pem"),
        continued("alice.key"),
        continued("ca.pem"),
    );
    let copy = |properties: &str| secured.copy(&secured.address("MUTUAL"), properties);
    copy(&format!("{files}ssl.key.password=key-secret")).works();
    copy(&format!("{stores}ssl.keystore.password=store-secret")).works();
    copy(&inline).works();
    copy(&files).fails(2, &["ssl.key.location", "set ssl.key.password"]);
    copy(&format!("{stores}ssl.keystore.password=wrong-secret"))
        .fails(2, &["ssl.keystore.location", "password is wrong"]);
}

pub fn a_wrong_client_certificate_is_named(secured: &Secured) {
    let copy = |certificate: &str, key: &str| {
        let identity = format!("ssl.certificate.location={certificate}\nssl.key.location={key}");
        secured.copy(&secured.address("MUTUAL"), &format!("{TLS}{identity}"))
    };
    copy("", "").fails(1, &["wants a client certificate"]);
    copy("stranger.pem", "stranger.key").fails(1, &["wants a client certificate"]);
    copy("alice.pem", "stranger.key").fails(2, &["does not belong"]);
    copy("alice.pem", "alice.pem").fails(2, &["no private key"]);
}

pub fn the_wrong_protocol_is_named(secured: &Secured) {
    for (address, properties, finding) in [
        (secured.address("TLS"), "", "expects TLS"),
        (secured.kafka.brokers.clone(), TLS, "does not speak TLS"),
        (secured.address("SASL"), "", "expects a SASL sign-in"),
        (secured.address("SASLTLS"), TLS, "set it to SASL_SSL"),
        (secured.address("TLS"), &password("PLAIN", "alice"), "has no SASL"),
    ] {
        secured.copy(&address, properties).fails(1, &[&address, finding, "security.protocol"]);
    }
}
