//! What the API description says once for all operations.

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        Content, Info, OpenApi, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use crate::http::ProblemBody;

pub fn complete(mut api: OpenApi) -> OpenApi {
    api.info = Info::new("Braid", env!("CARGO_PKG_VERSION"));
    api.info.description = Some(env!("CARGO_PKG_DESCRIPTION").into());
    let components = api.components.get_or_insert_default();
    components
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.schemas.insert(ProblemBody::name().into(), ProblemBody::schema());

    let described = |text| ResponseBuilder::new().description(text);
    let problem = |text| {
        described(text).content(
            "application/problem+json",
            Content::new(Some(Ref::from_schema_name(ProblemBody::name()))),
        )
    };
    for item in api.paths.paths.values_mut() {
        if let Some(read) = &mut item.get {
            read.responses
                .responses
                .insert("304".into(), described("It still matches `If-None-Match`").into());
        }
        for operation in
            [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete]
                .into_iter()
                .flatten()
        {
            let responses = &mut operation.responses.responses;
            responses
                .insert("4XX".into(), problem("The request is refused; `code` says why").into());
            responses
                .entry("503".into())
                .or_insert(problem("A store is unavailable or the server is overloaded").into());
        }
    }
    api
}
