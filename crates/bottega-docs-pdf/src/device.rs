//! What the devices that only take notes of a page have in common.

/// The methods that hayro asks of every `Device`, and that matter only to one that draws.
macro_rules! ignore_clips_and_groups {
    ($lifetime:lifetime) => {
        fn push_clip_path(&mut self, _: &hayro::hayro_interpret::ClipPath) {}

        fn push_clip_rect(&mut self, _: &hayro::kurbo::Rect) {}

        fn pop_clip(&mut self) {}

        fn push_transparency_group(
            &mut self,
            _: f32,
            _: Option<hayro::hayro_interpret::SoftMask<$lifetime>>,
            _: hayro::hayro_interpret::BlendMode,
            _: bool,
            _: bool,
        ) {
        }

        fn pop_transparency_group(&mut self) {}
    };
}

pub(crate) use ignore_clips_and_groups;
