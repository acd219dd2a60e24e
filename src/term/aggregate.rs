//! The functions of a whole list or string, such as `math.sum` and `.length`.

use super::{Function, Term};

impl Function {
    /// `None` when the argument is of the wrong kind. Items that are not numbers are passed over.
    pub fn of_whole(self, whole: &Term) -> Option<f64> {
        if self == Function::Length {
            let length = whole.as_str().map(|text| text.chars().count());
            return length
                .or_else(|| whole.is_list().then(|| whole.items().count()))
                .map(|n| n as f64);
        }
        let mut numbers: Vec<f64> = whole
            .is_list()
            .then(|| whole.items().filter_map(Term::as_number))?
            .collect();
        let count = numbers.len() as f64;
        let sum = numbers.iter().fold(0.0, |sum, x| sum + x);
        match self {
            Function::Max => numbers.into_iter().reduce(f64::max),
            Function::Min => numbers.into_iter().reduce(f64::min),
            Function::Sum => Some(sum),
            Function::StdDev if numbers.is_empty() => Some(-0.0),
            Function::StdDev => Some(
                (numbers
                    .iter()
                    .map(|x| (x - sum / count).powi(2))
                    .sum::<f64>()
                    / (count - 1.0))
                    .sqrt(),
            ),
            Function::Mean if numbers.is_empty() => None,
            Function::Median if numbers.len() < whole.items().count() => None,
            Function::Median => {
                numbers.sort_by(f64::total_cmp);
                Some((numbers.get(numbers.len() / 2)? + numbers[(numbers.len() - 1) / 2]) / 2.0)
            }
            _ => Some(sum / count),
        }
    }
}
