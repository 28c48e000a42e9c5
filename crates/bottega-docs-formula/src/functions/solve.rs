//! Finding where a function is zero, for rates of return and inverse distributions.

/// Halves an interval over which `function` changes its sign, until no double lies inside.
pub(super) fn bisect(function: impl Fn(f64) -> f64, mut low: f64, mut high: f64) -> f64 {
    let starts_below = function(low) < 0.0;
    loop {
        let middle = f64::midpoint(low, high);
        let value = function(middle);
        if middle <= low || middle >= high || value == 0.0 || value.is_nan() {
            return middle;
        }
        *(if (value < 0.0) == starts_below { &mut low } else { &mut high }) = middle;
    }
}

/// The positive number at which a rising `function` reaches `target`.
pub(super) fn invert(function: impl Fn(f64) -> f64, target: f64) -> f64 {
    if function(0.0) >= target {
        return 0.0;
    }
    let mut bounds = (0..1000).map(|exponent| 2_f64.powi(exponent));
    let high = bounds.find(|&high| function(high) >= target);
    high.map_or(f64::NAN, |high| bisect(|x| function(x) - target, 0.0, high))
}

/// The rate above -100% that is nearest to `guess` and at which `balance` is zero, or NaN.
pub(super) fn rate(balance: impl Fn(f64) -> f64, guess: f64) -> f64 {
    let mut edges = [guess; 2];
    let mut step = 0.001;
    while step < 100.0 && guess > -1.0 {
        for (edge, direction) in edges.iter_mut().zip([1.0, -1.0]) {
            let next = (1.0 + guess) * f64::exp(direction * step) - 1.0;
            let (here, there) = (balance(*edge), balance(next));
            if here.is_finite() && there.is_finite() && (here < 0.0) != (there < 0.0) {
                return bisect(&balance, edge.min(next), edge.max(next));
            }
            *edge = next;
        }
        step *= 1.3;
    }
    f64::NAN
}
