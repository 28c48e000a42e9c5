//! Probability distributions. Each function gives NaN for arguments outside its domain.

use std::f64::consts::{PI, SQRT_2, TAU};

use libm::{erf, erfc, lgamma, tgamma};
use statrs::function::beta::{checked_beta_reg, checked_ln_beta};
use statrs::function::erf::erfc_inv;
use statrs::function::gamma::{checked_gamma_lr, checked_gamma_ur};

use super::solve::invert;
use super::{Call, Function, arithmetic, numeric, provided};
use crate::engine::Outcome;

/// The most terms that a discrete distribution adds up.
const MAX_TERMS: f64 = 1e7;
/// Excel's limit for degrees of freedom. Far beyond it, the gamma function's series never ends.
const MAX_SHAPE: f64 = 1e10;

pub(super) const FUNCTIONS: &[Function] = &[
    arithmetic("GAMMA", "v", |[x, ..]| tgamma(x)),
    arithmetic("GAMMALN", "v", |[x, ..]| provided(x > 0.0, lgamma(x))),
    arithmetic("GAMMALN.PRECISE", "v", |[x, ..]| provided(x > 0.0, lgamma(x))),
    numeric("ERF", "v|v", |call| {
        let lower = erf(call.number(0)?);
        Ok(if call.is_given(1) { erf(call.number(1)?) - lower } else { lower })
    }),
    arithmetic("ERF.PRECISE", "v", |[x, ..]| erf(x)),
    arithmetic("ERFC", "v", |[x, ..]| erfc(x)),
    arithmetic("ERFC.PRECISE", "v", |[x, ..]| erfc(x)),
    arithmetic("FISHER", "v", |[x, ..]| x.atanh()),
    arithmetic("FISHERINV", "v", |[x, ..]| x.tanh()),
    arithmetic("STANDARDIZE", "vvv", |[x, mean, spread, ..]| {
        provided(spread > 0.0, (x - mean) / spread)
    }),
    arithmetic("PHI", "v", |[z, ..]| standard_density(z)),
    arithmetic("GAUSS", "v", |[z, ..]| erf(z / SQRT_2) / 2.0),
    arithmetic("NORM.DIST", "vvvv", normal),
    arithmetic("NORMDIST", "vvvv", normal),
    arithmetic("NORM.S.DIST", "vv", |[z, is_total, ..]| normal([z, 0.0, 1.0, is_total, 0.0, 0.0])),
    arithmetic("NORMSDIST", "v", |[z, ..]| standard_below(z)),
    arithmetic("NORM.INV", "vvv", normal_inverse),
    arithmetic("NORMINV", "vvv", normal_inverse),
    arithmetic("NORM.S.INV", "v", |[p, ..]| standard_inverse(p)),
    arithmetic("NORMSINV", "v", |[p, ..]| standard_inverse(p)),
    arithmetic("LOGNORM.DIST", "vvvv", log_normal),
    arithmetic("LOGNORMDIST", "vvv", |[x, mean, spread, ..]| {
        log_normal([x, mean, spread, 1.0, 0.0, 0.0])
    }),
    arithmetic("LOGNORM.INV", "vvv", |arguments| normal_inverse(arguments).exp()),
    arithmetic("LOGINV", "vvv", |arguments| normal_inverse(arguments).exp()),
    arithmetic("CONFIDENCE", "vvv", normal_confidence),
    arithmetic("CONFIDENCE.NORM", "vvv", normal_confidence),
    arithmetic("CONFIDENCE.T", "vvv", |[p, spread, n, ..]| {
        provided(spread > 0.0 && p < 1.0, student_inverse(p, n - 1.0) * spread / n.trunc().sqrt())
    }),
    arithmetic("T.DIST", "vvv", student),
    arithmetic("T.DIST.RT", "vv", |[t, degrees, ..]| student_above(t, degrees)),
    arithmetic("T.DIST.2T", "vv", |[t, degrees, ..]| {
        provided(t >= 0.0, 2.0 * student_above(t, degrees))
    }),
    arithmetic("TDIST", "vvv", |[t, degrees, tails, ..]| {
        provided(t >= 0.0 && (1.0..3.0).contains(&tails), tails.trunc() * student_above(t, degrees))
    }),
    arithmetic("T.INV", "vv", |[p, degrees, ..]| {
        student_inverse(2.0 * p.min(1.0 - p), degrees).copysign(p - 0.5)
    }),
    arithmetic("T.INV.2T", "vv", |[p, degrees, ..]| student_inverse(p, degrees)),
    arithmetic("TINV", "vv", |[p, degrees, ..]| student_inverse(p, degrees)),
    arithmetic("GAMMA.DIST", "vvvv", gamma),
    arithmetic("GAMMADIST", "vvvv", gamma),
    arithmetic("GAMMA.INV", "vvv", |[p, shape, scale, ..]| gamma_inverse(p, shape, scale)),
    arithmetic("GAMMAINV", "vvv", |[p, shape, scale, ..]| gamma_inverse(p, shape, scale)),
    arithmetic("CHISQ.DIST", "vvv", |[x, degrees, is_total, ..]| {
        gamma([x, half(degrees), 2.0, is_total, 0.0, 0.0])
    }),
    arithmetic("CHISQ.DIST.RT", "vv", |[x, degrees, ..]| chi_squared_above(x, degrees)),
    arithmetic("CHIDIST", "vv", |[x, degrees, ..]| chi_squared_above(x, degrees)),
    arithmetic("CHISQ.INV", "vv", |[p, degrees, ..]| gamma_inverse(p, half(degrees), 2.0)),
    arithmetic("CHISQ.INV.RT", "vv", |[p, degrees, ..]| {
        invert_tail(|x| chi_squared_above(x, degrees), p)
    }),
    arithmetic("CHIINV", "vv", |[p, degrees, ..]| {
        invert_tail(|x| chi_squared_above(x, degrees), p)
    }),
    arithmetic("F.DIST", "vvvv", fisher),
    arithmetic("F.DIST.RT", "vvv", |[x, m, n, ..]| fisher_above(x, m, n)),
    arithmetic("FDIST", "vvv", |[x, m, n, ..]| fisher_above(x, m, n)),
    arithmetic("F.INV", "vvv", |[p, m, n, ..]| invert_tail(|x| fisher_above(x, m, n), 1.0 - p)),
    arithmetic("F.INV.RT", "vvv", |[p, m, n, ..]| invert_tail(|x| fisher_above(x, m, n), p)),
    arithmetic("FINV", "vvv", |[p, m, n, ..]| invert_tail(|x| fisher_above(x, m, n), p)),
    numeric("BETA.DIST", "vvvv|vv", |call| beta(call, call.flag(3)?, 4)),
    numeric("BETADIST", "vvv|vv", |call| beta(call, true, 3)),
    numeric("BETA.INV", "vvv|vv", beta_inverse),
    numeric("BETAINV", "vvv|vv", beta_inverse),
    arithmetic("EXPON.DIST", "vvv", exponential),
    arithmetic("EXPONDIST", "vvv", exponential),
    arithmetic("WEIBULL.DIST", "vvvv", weibull),
    arithmetic("WEIBULL", "vvvv", weibull),
    arithmetic("POISSON.DIST", "vvv", poisson),
    arithmetic("POISSON", "vvv", poisson),
    arithmetic("BINOM.DIST", "vvvv", binomial),
    arithmetic("BINOMDIST", "vvvv", binomial),
    numeric("BINOM.DIST.RANGE", "vvv|v", |call| {
        let [n, p, least] = call.all_numbers()?;
        Ok(total(least, call.number_or(3, least)?, |k| binomial_mass(k, n, p)))
    }),
    arithmetic("BINOM.INV", "vvv", binomial_inverse),
    arithmetic("CRITBINOM", "vvv", binomial_inverse),
    arithmetic("NEGBINOM.DIST", "vvvv", negative_binomial),
    arithmetic("NEGBINOMDIST", "vvv", negative_binomial),
    arithmetic("HYPGEOM.DIST", "vvvvv", hypergeometric),
    arithmetic("HYPGEOMDIST", "vvvv", hypergeometric),
];

fn standard_density(z: f64) -> f64 {
    (-z * z / 2.0).exp() / TAU.sqrt()
}

pub(super) fn standard_below(z: f64) -> f64 {
    erfc(-z / SQRT_2) / 2.0
}

fn standard_inverse(chance: f64) -> f64 {
    provided(chance > 0.0 && chance < 1.0, -SQRT_2 * erfc_inv(2.0 * chance.clamp(0.0, 1.0)))
}

fn normal([x, mean, spread, is_total, ..]: [f64; 6]) -> f64 {
    let z = provided(spread > 0.0, (x - mean) / spread);
    if is_total == 0.0 { standard_density(z) / spread } else { standard_below(z) }
}

fn normal_inverse([chance, mean, spread, ..]: [f64; 6]) -> f64 {
    provided(spread > 0.0, mean + spread * standard_inverse(chance))
}

fn log_normal([x, mean, spread, is_total, ..]: [f64; 6]) -> f64 {
    let result = normal([x.ln(), mean, spread, is_total, 0.0, 0.0]);
    provided(x > 0.0, if is_total == 0.0 { result / x } else { result })
}

fn normal_confidence([risk, spread, count, ..]: [f64; 6]) -> f64 {
    provided(
        spread > 0.0 && risk < 1.0,
        -standard_inverse(risk / 2.0) * spread / count.trunc().sqrt(),
    )
}

/// Half of a number of degrees of freedom.
fn half(degrees: f64) -> f64 {
    provided((1.0..=MAX_SHAPE).contains(&degrees), degrees.trunc() / 2.0)
}

pub(super) fn beta_below(x: f64, a: f64, b: f64) -> f64 {
    (!(x + a + b).is_nan()).then(|| checked_beta_reg(a, b, x).ok()).flatten().unwrap_or(f64::NAN)
}

fn beta_density(x: f64, a: f64, b: f64) -> f64 {
    let logarithm = log_power(x, a - 1.0) + log_power(1.0 - x, b - 1.0);
    (logarithm - checked_ln_beta(a, b).unwrap_or(f64::NAN)).exp()
}

/// The logarithm of a power, where 0 to the 0 is 1.
fn log_power(base: f64, exponent: f64) -> f64 {
    if exponent == 0.0 && base >= 0.0 { 0.0 } else { exponent * base.ln() }
}

fn invert_tail(above: impl Fn(f64) -> f64, chance: f64) -> f64 {
    provided(chance > 0.0 && chance <= 1.0, invert(|x| -above(x), -chance))
}

fn student_above(t: f64, degrees: f64) -> f64 {
    let n = 2.0 * half(degrees);
    let tail = beta_below(n / (n + t * t), n / 2.0, 0.5) / 2.0;
    if t < 0.0 { 1.0 - tail } else { tail }
}

fn student([t, degrees, is_total, ..]: [f64; 6]) -> f64 {
    let n = 2.0 * half(degrees);
    let scale = (lgamma(n / 2.0 + 0.5) - lgamma(n / 2.0)).exp() / (n * PI).sqrt();
    if is_total == 0.0 {
        scale * (1.0 + t * t / n).powf(-n / 2.0 - 0.5)
    } else {
        student_above(-t, degrees)
    }
}

/// From the chance of both tails.
fn student_inverse(chance: f64, degrees: f64) -> f64 {
    invert_tail(|t| 2.0 * student_above(t, degrees), chance)
}

fn gamma([x, shape, scale, is_total, ..]: [f64; 6]) -> f64 {
    let result = match is_total {
        0.0 => (log_power(x / scale, shape - 1.0) - x / scale - lgamma(shape)).exp() / scale,
        _ if x == 0.0 => 0.0,
        _ if shape > MAX_SHAPE => f64::NAN,
        _ => checked_gamma_lr(shape, x / scale).unwrap_or(f64::NAN),
    };
    provided(x >= 0.0 && shape > 0.0 && scale > 0.0, result)
}

fn gamma_inverse(chance: f64, shape: f64, scale: f64) -> f64 {
    provided(
        (0.0..1.0).contains(&chance),
        invert(|x| gamma([x, shape, scale, 1.0, 0.0, 0.0]), chance),
    )
}

pub(super) fn chi_squared_above(x: f64, degrees: f64) -> f64 {
    if x == 0.0 {
        return provided(degrees >= 1.0, 1.0);
    }
    checked_gamma_ur(half(degrees), x / 2.0).unwrap_or(f64::NAN)
}

pub(super) fn fisher_above(x: f64, upper_degrees: f64, lower_degrees: f64) -> f64 {
    let (a, b) = (half(upper_degrees), half(lower_degrees));
    provided(x >= 0.0, beta_below(b / (b + a * x), b, a))
}

fn fisher([x, upper_degrees, lower_degrees, is_total, ..]: [f64; 6]) -> f64 {
    let (a, b) = (half(upper_degrees), half(lower_degrees));
    let share = provided(x >= 0.0, a * x / (a * x + b));
    if is_total == 0.0 {
        beta_density(share, a, b) * a * b / (a * x + b).powi(2)
    } else {
        beta_below(share, a, b)
    }
}

fn beta(call: &Call, is_total: bool, bounds: usize) -> Outcome<f64> {
    let [x, a, b] = call.all_numbers()?;
    let low = call.number(bounds)?;
    let high = call.number_or(bounds + 1, 1.0)?;
    let share = provided(low < high, (x - low) / (high - low));
    Ok(if is_total { beta_below(share, a, b) } else { beta_density(share, a, b) / (high - low) })
}

fn beta_inverse(call: &Call) -> Outcome<f64> {
    let [chance, a, b, low] = call.all_numbers()?;
    let high = call.number_or(4, 1.0)?;
    let share = invert(|x| beta_below(x, a, b), chance);
    Ok(provided(chance > 0.0 && chance < 1.0 && low < high, low + share * (high - low)))
}

fn exponential([x, rate, is_total, ..]: [f64; 6]) -> f64 {
    weibull([x, 1.0, rate.recip(), is_total, 0.0, 0.0]) * provided(rate > 0.0, 1.0)
}

fn weibull([x, shape, scale, is_total, ..]: [f64; 6]) -> f64 {
    let hazard = provided(x >= 0.0 && shape > 0.0 && scale > 0.0, (x / scale).powf(shape));
    if is_total == 0.0 {
        shape / scale * (x / scale).powf(shape - 1.0) * (-hazard).exp()
    } else {
        -(-hazard).exp_m1()
    }
}

fn total(first: f64, last: f64, mass: impl Fn(f64) -> f64) -> f64 {
    if !(0.0..=last).contains(&first) || last - first > MAX_TERMS {
        return f64::NAN;
    }
    (first as u64..=last as u64).map(|count| mass(count as f64)).sum()
}

/// The chance of exactly `count`, or of at most that many.
fn discrete(count: f64, is_total: f64, mass: impl Fn(f64) -> f64) -> f64 {
    total(if is_total == 0.0 { count } else { 0.0 }, count, mass)
}

fn log_combinations(all: f64, chosen: f64) -> f64 {
    lgamma(all + 1.0) - lgamma(chosen + 1.0) - lgamma(all - chosen + 1.0)
}

fn poisson([count, mean, is_total, ..]: [f64; 6]) -> f64 {
    discrete(count, is_total, |k| (log_power(mean, k) - mean - lgamma(k + 1.0)).exp())
}

fn binomial_mass(count: f64, trials: f64, chance: f64) -> f64 {
    let n = provided(count <= trials && (0.0..=1.0).contains(&chance), trials.trunc());
    (log_combinations(n, count) + log_power(chance, count) + log_power(1.0 - chance, n - count))
        .exp()
}

fn binomial([count, trials, chance, is_total, ..]: [f64; 6]) -> f64 {
    discrete(count, is_total, |k| binomial_mass(k, trials, chance))
}

fn binomial_inverse([trials, chance, target, ..]: [f64; 6]) -> f64 {
    let mut reached = 0.0;
    let count = (0..trials.min(MAX_TERMS) as u32).map(f64::from).find(|&k| {
        reached += binomial_mass(k, trials, chance);
        reached >= target - 1e-14
    });
    let are_inside = [chance, target].iter().all(|&share| share > 0.0 && share < 1.0);
    provided(are_inside && (0.0..=MAX_TERMS).contains(&trials), count.unwrap_or(trials.trunc()))
}

fn negative_binomial([failures, successes, chance, is_total, ..]: [f64; 6]) -> f64 {
    let r = provided(successes >= 1.0 && chance > 0.0 && chance < 1.0, successes.trunc());
    discrete(failures, is_total, |k| chance * binomial_mass(r - 1.0, k + r - 1.0, chance))
}

fn hypergeometric([count, drawn, marked, all, is_total, _]: [f64; 6]) -> f64 {
    let [drawn, marked, all] = [drawn, marked, all].map(f64::trunc);
    let mass = |k: f64| {
        (log_combinations(marked, k) + log_combinations(all - marked, drawn - k)
            - log_combinations(all, drawn))
        .exp()
    };
    provided(drawn.min(marked) >= 0.0 && drawn.max(marked) <= all, discrete(count, is_total, mass))
}
