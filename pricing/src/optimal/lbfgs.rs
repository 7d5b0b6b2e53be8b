//! Limited-memory BFGS.

use std::collections::VecDeque;

const MEMORY: usize = 8;
/// Progress is judged over this many steps.
const WINDOW: usize = 10;
const MAX_TRIALS: usize = 40;

#[derive(Clone)]
struct Point {
    position: Vec<f64>,
    gradient: Vec<f64>,
    value: f64,
}

/// One past step, and the change in the gradient over it.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// Descends from the origin until [`WINDOW`] steps gain less than `negligible`. `function` writes
/// the gradient and returns the value.
pub(super) fn minimize(
    dimensions: usize,
    max_steps: usize,
    negligible: f64,
    mut function: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> Vec<f64> {
    let mut at = |position: Vec<f64>| {
        let mut gradient = vec![0.0; dimensions];
        let value = function(&position, &mut gradient);
        Point { position, gradient, value }
    };
    let mut point = at(vec![0.0; dimensions]);
    let mut history = VecDeque::new();
    let mut checkpoint = point.value;
    for steps in 1..=max_steps {
        let direction = direction(&point.gradient, &history);
        let Some(next) = line_search(&point, &direction, &mut at) else { break };
        let step = along(&next.position, -1.0, &point.position);
        let change = along(&next.gradient, -1.0, &point.gradient);
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front(Secant { step, change, curvature });
        }
        point = next;
        if steps % WINDOW == 0 {
            if checkpoint - point.value <= negligible {
                break;
            }
            checkpoint = point.value;
        }
    }
    point.position
}

/// The two-loop recursion, with the newest secant first in `history`.
fn direction(gradient: &[f64], history: &VecDeque<Secant>) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut weights = [0.0; MEMORY];
    for (secant, weight) in history.iter().zip(&mut weights) {
        *weight = dot(&secant.step, &direction) / secant.curvature;
        add(&mut direction, -*weight, &secant.change);
    }
    if let Some(newest) = history.front() {
        let scale = newest.curvature / dot(&newest.change, &newest.change);
        direction.iter_mut().for_each(|x| *x *= scale);
    }
    for (secant, weight) in history.iter().zip(weights).rev() {
        let correction = weight - dot(&secant.change, &direction) / secant.curvature;
        add(&mut direction, correction, &secant.step);
    }
    direction
}

/// Bisects for the weak Wolfe conditions, and settles for any sufficient decrease.
fn line_search(
    from: &Point,
    direction: &[f64],
    at: &mut impl FnMut(Vec<f64>) -> Point,
) -> Option<Point> {
    let slope = dot(&from.gradient, direction);
    if slope >= 0.0 || slope.is_nan() {
        return None;
    }
    let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
    let mut found = None;
    for _ in 0..MAX_TRIALS {
        let trial = at(along(&from.position, length, direction));
        if trial.value.is_finite() && trial.value <= from.value + 1e-4 * length * slope {
            if dot(&trial.gradient, direction) >= 0.9 * slope {
                return Some(trial);
            }
            (short, found) = (length, Some(trial));
        } else {
            long = length;
        }
        length = if long.is_finite() { short + (long - short) / 3.0 } else { 4.0 * length };
    }
    found
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(target: &mut [f64], factor: f64, vector: &[f64]) {
    target.iter_mut().zip(vector).for_each(|(x, v)| *x += factor * v);
}

fn along(origin: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
    origin.iter().zip(direction).map(|(x, d)| x + length * d).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_minimum_of_rosenbrocks_function() {
        let minimum = super::minimize(2, 200, 0.0, |point, gradient| {
            let (x, valley) = (point[0], point[1] - point[0] * point[0]);
            gradient.copy_from_slice(&[-2.0 * (1.0 - x) - 400.0 * x * valley, 200.0 * valley]);
            (1.0 - x) * (1.0 - x) + 100.0 * valley * valley
        });
        assert!(minimum.iter().all(|x| (x - 1.0).abs() < 1e-6), "{minimum:?}");
    }
}
