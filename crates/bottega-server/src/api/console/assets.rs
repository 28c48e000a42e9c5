//! The console's files, which are part of the program.

use axum::routing::get;

use super::Routes;

/// Only the console's own files load, and no script can turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal),*) => {
        [$((concat!("/console/", $name), include_str!(concat!("../../../console/", $name)))),*]
    };
}

pub(super) fn routes() -> Routes {
    let page = ("/", include_str!("../../../console/index.html"));
    let files = files![
        "admin.js",
        "api.js",
        "audit.js",
        "chat.js",
        "console.css",
        "dom.js",
        "icon.svg",
        "main.js",
        "outputs.js",
        "review.js",
        "session.js",
        "sessions.js",
        "sign-in.js",
        "skill.js",
        "skills.js",
        "source.js",
        "timeline.js",
        "upload.js",
        "widgets.js"
    ];
    files.into_iter().chain([page]).fold(Routes::new(), |routes, (path, text)| {
        let media_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        let headers = [
            ("content-type", media_type),
            ("content-security-policy", POLICY),
            ("x-content-type-options", "nosniff"),
            ("referrer-policy", "same-origin"),
            ("cross-origin-opener-policy", "same-origin"),
            ("cache-control", "no-cache"),
        ];
        routes.route(path, get(async move || (headers, text)))
    })
}
