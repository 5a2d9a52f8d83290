//! Adds to the handlers' own descriptions what all of them share.

use utoipa::{
    PartialSchema,
    openapi::{
        Content, Info, OpenApi, Required, ResponseBuilder,
        path::{Parameter, ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use super::ErrorReply;

pub fn complete(mut api: OpenApi) -> OpenApi {
    api.info = Info::new("wasmill", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    api.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    let error = ResponseBuilder::new()
        .description("The request was refused, or failed")
        .content("application/json", Content::new(Some(ErrorReply::schema())))
        .build();
    for (path, item) in &mut api.paths.paths {
        let named = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let mut parameters = Vec::from_iter(named.map(|name| parameter(name, ParameterIn::Path)));
        if ["/pipelines", "/secrets", "/audit"].iter().any(|part| path.contains(part)) {
            let tenant = parameters.push_mut(parameter("tenant", ParameterIn::Query));
            tenant.description = Some("Whose things the operator means".into());
        }
        item.parameters = Some(parameters.into_iter().map(Into::into).collect());
        let methods =
            [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        for operation in methods.into_iter().flatten() {
            operation.responses.responses.insert("default".into(), error.clone().into());
        }
    }
    api
}

fn parameter(name: &str, place: ParameterIn) -> Parameter {
    let required = if place == ParameterIn::Path { Required::True } else { Required::False };
    let parameter = ParameterBuilder::new().name(name).parameter_in(place).required(required);
    parameter.schema(Some(String::schema())).build()
}
