//! What the API description says once for all operations.

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        Content, Info, OpenApi, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
        tag::Tag,
    },
};

use crate::http::ProblemBody;

const GETTING_A_TOKEN: &str = "Calls with a padlock need a token:\n\n\
    1. Sign up with `POST /v1/accounts`, or on the site.\n\
    2. Send the name and password to `POST /v1/sessions`, which answers with a `token`.\n\
    3. Press **Authorize** and paste it. A program sends it as `Authorization: Bearer TOKEN`.";

/// The sections of `/docs`, in order. A path is in the one that has its longest start.
const SECTIONS: [(&str, &[&str]); 7] = [
    ("Accounts", &["/v1"]),
    ("Posts", &["/v1/posts", "/v1/search", "/v1/trending", "/v1/me/timeline", "/v1/me/home"]),
    (
        "People",
        &["/v1/users", "/v1/me/following", "/v1/me/blocks", "/v1/me/mutes", "/v1/me/suggestions"],
    ),
    ("Communities", &["/v1/communities", "/v1/me/communities"]),
    ("Notifications", &["/v1/me/notifications", "/v1/me/events"]),
    ("Running a site", &["/v1/admin", "/v1/reports", "/healthz", "/readyz", "/metrics"]),
    ("Tasks and Twitter contacts", &["/", "/v1/twitter"]),
];

pub fn complete(mut api: OpenApi) -> OpenApi {
    api.info = Info::new("Braid", env!("CARGO_PKG_VERSION"));
    api.info.description = Some([env!("CARGO_PKG_DESCRIPTION"), GETTING_A_TOKEN].join("\n\n"));
    api.tags = Some(SECTIONS.map(|(name, _)| Tag::new(name)).into());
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
    for (path, item) in &mut api.paths.paths {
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
            operation.tags = section_of(path).map(|name| vec![name.into()]);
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

fn section_of(path: &str) -> Option<&'static str> {
    let starts =
        SECTIONS.iter().flat_map(|(name, starts)| starts.iter().map(move |it| (it, *name)));
    let matching = starts.filter(|(start, _)| path.starts_with(**start));
    Some(matching.max_by_key(|(start, _)| start.len())?.1)
}
