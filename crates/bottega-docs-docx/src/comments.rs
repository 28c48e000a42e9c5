//! Threads of comments, which Word keeps in a part beside the comments themselves.

use bottega_docs_office::xml::Element;

pub(crate) const THREADS: &str = "commentsExtended";

/// The id by which a thread's entry names a comment: that of its last paragraph.
pub(crate) fn paragraph_id(comment: &Element) -> Option<&str> {
    comment.all("w:p").next_back()?.get("w14:paraId")
}

/// The address of a comment, such as `c4`.
pub(crate) fn address(comment: &Element) -> String {
    format!("c{}", comment.get("w:id").unwrap_or_default())
}
