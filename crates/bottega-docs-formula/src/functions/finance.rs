//! Loans, cash flows and depreciation. Money paid out is negative.

use super::{Call, Function, arithmetic, divide, ensure, numeric, provided, solve};
use crate::ErrorCode;
use crate::engine::Outcome;
use crate::number::round;

/// The most periods that are worked through one by one.
const MAX_PERIODS: f64 = 1e6;

pub(super) const FUNCTIONS: &[Function] = &[
    arithmetic("FV", "vvv|vv", |[rate, periods, payment, present, timing, _]| {
        Annuity::new(rate, timing).future(periods, payment, present)
    }),
    arithmetic("PV", "vvv|vv", |[rate, periods, payment, future, timing, _]| {
        let annuity = Annuity::new(rate, timing);
        -(future + payment * annuity.saved(periods)) / annuity.growth(periods)
    }),
    arithmetic("PMT", "vvv|vv", |[rate, periods, present, future, timing, _]| {
        Annuity::new(rate, timing).payment(periods, present, future)
    }),
    arithmetic("NPER", "vvv|vv", |[rate, payment, present, future, timing, _]| {
        let level = payment * Annuity::new(rate, timing).head_start() / rate;
        if rate == 0.0 {
            -(present + future) / payment
        } else {
            ((level - future) / (level + present)).ln() / rate.ln_1p()
        }
    }),
    numeric("RATE", "vvv|vvv", |call| {
        let [periods, payment, present, future, timing] = call.all_numbers()?;
        let balance = |rate| Annuity::new(rate, timing).future(periods, payment, present) - future;
        Ok(provided(periods > 0.0, solve::rate(balance, call.number_or(5, 0.1)?)))
    }),
    arithmetic("IPMT", "vvvv|vv", interest),
    arithmetic("PPMT", "vvvv|vv", principal),
    arithmetic("CUMIPMT", "vvvvvv", |arguments| cumulative(arguments, interest)),
    arithmetic("CUMPRINC", "vvvvvv", |arguments| cumulative(arguments, principal)),
    numeric("ISPMT", "vvvv", |call| {
        let [rate, period, periods, present] = call.all_numbers()?;
        Ok(present * rate * (divide(period, periods)? - 1.0))
    }),
    arithmetic("EFFECT", "vv", |[rate, times, ..]| {
        provided(rate > 0.0 && times >= 1.0, (1.0 + rate / times.trunc()).powf(times.trunc()) - 1.0)
    }),
    arithmetic("NOMINAL", "vv", |[rate, times, ..]| {
        provided(
            rate > 0.0 && times >= 1.0,
            times.trunc() * ((1.0 + rate).powf(times.trunc().recip()) - 1.0),
        )
    }),
    arithmetic("RRI", "vvv", |[periods, present, future, ..]| {
        provided(periods > 0.0, (future / present).powf(periods.recip()) - 1.0)
    }),
    arithmetic("PDURATION", "vvv", |[rate, present, future, ..]| {
        provided(rate > 0.0, (future.ln() - present.ln()) / rate.ln_1p())
    }),
    numeric("FVSCHEDULE", "vr", |call| {
        Ok(call.numbers([1])?.iter().fold(call.number(0)?, |sum, rate| sum * (1.0 + rate)))
    }),
    numeric("NPV", "vr(r)", |call| {
        let rate = call.number(0)?;
        divide(discounted(&yearly(call.numbers(1..call.count())?), rate), 1.0 + rate)
    }),
    numeric("IRR", "a|v", |call| {
        internal_rate(&yearly(call.numbers([0])?), call.number_or(1, 0.1)?)
    }),
    numeric("XNPV", "vaa", |call| {
        let rate = call.number(0)?;
        Ok(provided(rate > 0.0, discounted(&dated(call, 1)?, rate)))
    }),
    numeric("XIRR", "aa|v", |call| internal_rate(&dated(call, 0)?, call.number_or(2, 0.1)?)),
    numeric("MIRR", "avv", modified_rate),
    numeric("SLN", "vvv", |call| divide(call.number(0)? - call.number(1)?, call.number(2)?)),
    arithmetic("SYD", "vvvv", |[cost, salvage, life, period, ..]| {
        let share = 2.0 * (life - period + 1.0) / (life * (life + 1.0));
        provided(period > 0.0 && period <= life && salvage >= 0.0, (cost - salvage) * share)
    }),
    numeric("DB", "vvvv|v", fixed_declining),
    numeric("DDB", "vvvv|v", double_declining),
    numeric("DOLLARDE", "vv", |call| convert_fraction(call, |scale| scale)),
    numeric("DOLLARFR", "vv", |call| convert_fraction(call, f64::recip)),
];

/// Equal payments at a fixed rate.
#[derive(Clone, Copy)]
struct Annuity {
    rate: f64,
    is_in_advance: bool,
}

impl Annuity {
    fn new(rate: f64, timing: f64) -> Self {
        Self { rate, is_in_advance: timing != 0.0 }
    }

    fn head_start(self) -> f64 {
        if self.is_in_advance { 1.0 + self.rate } else { 1.0 }
    }

    fn growth(self, periods: f64) -> f64 {
        (1.0 + self.rate).powf(periods)
    }

    /// What a payment of 1 in each period has come to at the end.
    fn saved(self, periods: f64) -> f64 {
        match self.rate {
            0.0 => periods,
            -0.5.. => self.head_start() * (periods * self.rate.ln_1p()).exp_m1() / self.rate,
            _ => self.head_start() * (self.growth(periods) - 1.0) / self.rate,
        }
    }

    fn future(self, periods: f64, payment: f64, present: f64) -> f64 {
        -(present * self.growth(periods) + payment * self.saved(periods))
    }

    fn payment(self, periods: f64, present: f64, future: f64) -> f64 {
        provided(self.rate > -1.0, -(future + present * self.growth(periods)) / self.saved(periods))
    }
}

fn interest([rate, period, periods, present, future, timing]: [f64; 6]) -> f64 {
    let annuity = Annuity::new(rate, timing);
    let owed = annuity.future(period - 1.0, annuity.payment(periods, present, future), present);
    let interest = if annuity.is_in_advance && period == 1.0 {
        0.0
    } else {
        owed * rate / annuity.head_start()
    };
    provided(period >= 1.0 && period < periods + 1.0, interest)
}

fn principal(arguments @ [rate, _, periods, present, future, timing]: [f64; 6]) -> f64 {
    Annuity::new(rate, timing).payment(periods, present, future) - interest(arguments)
}

fn cumulative(
    [rate, periods, present, first, last, timing]: [f64; 6],
    part: fn([f64; 6]) -> f64,
) -> f64 {
    let is_valid =
        rate > 0.0 && present > 0.0 && (1.0..=last).contains(&first) && matches!(timing, 0.0 | 1.0);
    if !is_valid || last > periods.min(MAX_PERIODS) {
        return f64::NAN;
    }
    (first.ceil() as u32..=last as u32)
        .map(|period| part([rate, period.into(), periods, present, 0.0, timing]))
        .sum()
}

/// Amounts, each with the years after the first at which it falls due.
type Flows = Vec<(f64, f64)>;

fn yearly(amounts: Vec<f64>) -> Flows {
    amounts.into_iter().zip((0..).map(f64::from)).collect()
}

fn dated(call: &Call, first: usize) -> Outcome<Flows> {
    let amounts = call.array(first)?;
    let dates = call.array(first + 1)?;
    ensure(amounts.len() == dates.len(), ErrorCode::Number)?;
    let start = call.scope.to_number(dates.item(0))?.trunc();
    let flow = |(amount, date): (_, &crate::Value)| {
        let day = if date.is_empty() { start } else { call.scope.to_number(date)?.trunc() };
        ensure(day >= start && start >= 0.0, ErrorCode::Number)?;
        Ok((call.scope.to_number(amount)?, (day - start) / 365.0))
    };
    amounts.iter().zip(dates.iter()).map(flow).collect()
}

fn discounted(flows: &[(f64, f64)], rate: f64) -> f64 {
    flows.iter().map(|(amount, years)| amount / (1.0 + rate).powf(*years)).sum()
}

fn internal_rate(flows: &[(f64, f64)], guess: f64) -> Outcome<f64> {
    let has = |sign: f64| flows.iter().any(|(amount, _)| amount * sign > 0.0);
    ensure(has(1.0) && has(-1.0), ErrorCode::Number)?;
    Ok(solve::rate(|rate| discounted(flows, rate), guess))
}

fn modified_rate(call: &Call) -> Outcome<f64> {
    let flows = yearly(call.numbers([0])?);
    let borrowing = call.number(1)?;
    let lending = call.number(2)?;
    let years = flows.len() as f64 - 1.0;
    let (income, outlay): (Flows, Flows) =
        flows.into_iter().partition(|&(amount, _)| amount >= 0.0);
    let gain = divide(discounted(&income, lending), -discounted(&outlay, borrowing))?;
    Ok(gain.powf(divide(1.0, years)?) * (1.0 + lending) - 1.0)
}

fn fixed_declining(call: &Call) -> Outcome<f64> {
    let [cost, salvage, life, period] = call.all_numbers()?;
    let months = call.number_or(4, 12.0)?.trunc();
    let last = life + f64::from(months < 12.0);
    ensure(
        cost >= 0.0
            && salvage >= 0.0
            && period > 0.0
            && period <= last
            && (1.0..=12.0).contains(&months),
        ErrorCode::Number,
    )?;
    let rate = if cost == 0.0 {
        0.0
    } else {
        round(1.0 - (salvage / cost).powf(life.recip()), 3.0, f64::round)
    };
    let first = cost * rate * months / 12.0;
    let full = (cost - first) * (1.0 - rate).powf(period.trunc() - 2.0) * rate;
    Ok(match period.trunc() {
        ..2.0 => first,
        period if period > life => full * (12.0 - months) / 12.0,
        _ => full,
    })
}

fn double_declining(call: &Call) -> Outcome<f64> {
    let [cost, salvage, life, period] = call.all_numbers()?;
    let factor = call.number_or(4, 2.0)?;
    ensure(
        cost >= 0.0 && salvage >= 0.0 && period > 0.0 && period <= life && factor > 0.0,
        ErrorCode::Number,
    )?;
    let rate = (factor / life).min(1.0);
    let before = cost * (1.0 - rate).powf((period - 1.0).max(0.0));
    Ok((before * rate).min(before - salvage).max(0.0))
}

/// Between 1.02, which means one and two sixteenths, and 1.125.
fn convert_fraction(call: &Call, direction: fn(f64) -> f64) -> Outcome<f64> {
    let price = call.number(0)?;
    let parts = call.number(1)?;
    ensure(parts >= 0.0, ErrorCode::Number)?;
    let scale = divide(10_f64.powf(parts.trunc().log10().ceil()), parts.trunc())?;
    Ok(price.trunc() + price.fract() * direction(scale))
}
