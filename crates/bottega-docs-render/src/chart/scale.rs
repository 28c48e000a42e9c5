//! A value axis with round numbers on it.

#[derive(Clone, Copy)]
pub(super) struct Scale {
    min: f64,
    max: f64,
    step: f64,
}

impl Scale {
    /// A scale that covers `values` in at most about `steps` steps, within any bounds that are set.
    ///
    /// As in Excel, it starts at zero unless the values are close together and far from it.
    /// Bars always start at zero, since their lengths are what is compared.
    pub(super) fn covering(
        values: &[f64],
        bounds: (Option<f64>, Option<f64>),
        has_bars: bool,
        steps: f32,
    ) -> Self {
        let (mut low, mut high) = values
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        if values.is_empty()
            || has_bars
            || high <= low
            || (high - low) > high.abs().max(low.abs()) / 6.0
        {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let low = bounds.0.unwrap_or(low);
        let high = Some(bounds.1.unwrap_or(high)).filter(|&high| high > low).unwrap_or(low + 1.0);
        let rough = (high - low) / f64::from(steps.clamp(2.0, 7.0));
        let magnitude = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .find(|factor| factor * magnitude >= rough * 0.999)
            .unwrap_or(10.0)
            * magnitude;
        let max = bounds.1.filter(|&max| max > low).unwrap_or((high / step - 1e-9).ceil() * step);
        Self { min: bounds.0.unwrap_or((low / step + 1e-9).floor() * step), max, step }
    }

    pub(super) fn ticks(self) -> impl Iterator<Item = f64> {
        let first = (self.min / self.step - 1e-9).ceil();
        (0..50)
            .map(move |index| (first + f64::from(index)) * self.step)
            .take_while(move |&tick| tick <= self.max + self.step * 1e-6)
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub(super) fn share(self, value: f64) -> f32 {
        ((value - self.min) / (self.max - self.min)).clamp(0.0, 1.0) as f32
    }
}
