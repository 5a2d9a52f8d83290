//! TLS, SASL and ACLs, on one broker with a listener for each way in.

mod lasting;
mod secured;
mod sign_in;
mod tls;
mod token_server;

use std::thread;

use self::secured::Secured;

type Scenario = (&'static str, fn(&Secured));

macro_rules! scenarios {
    ($($scenario:path,)*) => { [$((stringify!($scenario), $scenario as fn(&Secured)),)*] };
}

/// One test, because a broker is too costly to start for each scenario. A failure names its thread.
#[test]
fn a_secured_cluster() {
    let scenarios: [Scenario; _] = scenarios![
        tls::the_broker_is_checked,
        tls::client_certificates_work_in_every_form,
        tls::a_wrong_client_certificate_is_named,
        tls::the_wrong_protocol_is_named,
        sign_in::passwords_work,
        sign_in::a_wrong_password_or_mechanism_is_named,
        sign_in::oauth_shares_a_token_between_the_planes,
        sign_in::a_refusal_of_the_token_server_is_named,
        sign_in::each_missing_acl_is_named_and_the_documented_ones_suffice,
        lasting::short_sessions_idle_connections_and_a_quota_cause_no_error,
        lasting::tokens_are_renewed_and_an_outage_of_their_server_is_waited_out,
    ];
    let secured = &Secured::up();
    thread::scope(|scope| {
        for (name, scenario) in scenarios {
            let thread = thread::Builder::new().name(name.into());
            thread.spawn_scoped(scope, move || scenario(secured)).unwrap();
        }
    });
}
