//! Asking a model for its opinion of a skill.

use bottega_scan::{Report, review};
use bottega_skill::Bundle;

use crate::conversation::{joined_text, text_block};
use crate::model::Models;

/// Adds to `report` what the model called `name` finds, and tells whether the review finished.
/// One that did not is a failing finding, and must not be remembered.
pub async fn review(models: &Models, name: &str, bundle: &Bundle, report: &mut Report) -> bool {
    let reviewing = async {
        let model = models.resolve(name).await.map_err(|error| error.to_string())?;
        for message in review::messages(bundle) {
            let mut request = model.new_request();
            request.add_system(review::INSTRUCTIONS);
            request.conversation.push_user(vec![text_block(&message)]);
            let answer =
                model.respond(&request, true, &mut ()).await.map_err(|error| error.to_string())?;
            review::findings(&joined_text(answer.content()))?
                .into_iter()
                .for_each(|finding| report.add(finding));
        }
        Ok::<_, String>(())
    };
    reviewing.await.map_err(|cause| report.add(review::unfinished(&cause))).is_ok()
}
