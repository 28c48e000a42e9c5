//! Lines through points.

use super::statistics::mean;
use super::{Call, Function, divide, ensure, numeric};
use crate::ErrorCode;
use crate::engine::Outcome;

pub(super) const FUNCTIONS: &[Function] = &[
    numeric("CORREL", "aa", |call| Fit::of(call, 0)?.correlation()),
    numeric("PEARSON", "aa", |call| Fit::of(call, 0)?.correlation()),
    numeric("RSQ", "aa", |call| Ok(Fit::of(call, 0)?.correlation()?.powi(2))),
    numeric("COVAR", "aa", |call| Fit::of(call, 0)?.covariance(0.0)),
    numeric("COVARIANCE.P", "aa", |call| Fit::of(call, 0)?.covariance(0.0)),
    numeric("COVARIANCE.S", "aa", |call| Fit::of(call, 0)?.covariance(1.0)),
    numeric("SLOPE", "aa", |call| Fit::of(call, 0)?.slope()),
    numeric("INTERCEPT", "aa", |call| Fit::of(call, 0)?.predict(0.0)),
    numeric("FORECAST", "vaa", |call| Fit::of(call, 1)?.predict(call.number(0)?)),
    numeric("FORECAST.LINEAR", "vaa", |call| Fit::of(call, 1)?.predict(call.number(0)?)),
    numeric("STEYX", "aa", |call| {
        let fit = Fit::of(call, 0)?;
        Ok(divide(fit.yy - fit.xy * fit.slope()?, fit.count - 2.0)?.max(0.0).sqrt())
    }),
];

/// The means of some points, and the sums of the products of their distances from those.
struct Fit {
    count: f64,
    x: f64,
    y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Fit {
    /// From two arguments: the y values, and then the x values.
    fn of(call: &Call, first: usize) -> Outcome<Self> {
        let (ys, xs): (Vec<f64>, Vec<f64>) = call.pairs(first, first + 1)?.into_iter().unzip();
        ensure(!xs.is_empty(), ErrorCode::DivideByZero)?;
        let (x, y) = (mean(&xs), mean(&ys));
        let sum =
            |term: fn(f64, f64) -> f64| xs.iter().zip(&ys).map(|(p, q)| term(p - x, q - y)).sum();
        Ok(Self {
            count: xs.len() as f64,
            x,
            y,
            xx: sum(|p, _| p * p),
            xy: sum(|p, q| p * q),
            yy: sum(|_, q| q * q),
        })
    }

    fn correlation(&self) -> Outcome<f64> {
        divide(self.xy, (self.xx * self.yy).sqrt())
    }

    fn covariance(&self, lost_degrees: f64) -> Outcome<f64> {
        divide(self.xy, self.count - lost_degrees)
    }

    fn slope(&self) -> Outcome<f64> {
        divide(self.xy, self.xx)
    }

    fn predict(&self, x: f64) -> Outcome<f64> {
        Ok(self.y + self.slope()? * (x - self.x))
    }
}
