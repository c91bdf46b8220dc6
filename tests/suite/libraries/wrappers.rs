//! Structs whose `Deref` impl gives a field.

use ad_runtime::differentiate;

use newtypes::{Glider, HiddenLayer, LayerWeights, RestMass, TaggedGlider};

crate::support::check!(
    of_a_vec,
    of_a_float,
    of_a_struct,
    coerced,
    chained,
    raw_field
);

/// Their fields are private here.
mod newtypes {
    use std::ops::{Deref, DerefMut};

    use ad_runtime::{Differentiable, differentiate};

    #[derive(Clone, Differentiable)]
    pub struct LayerWeights {
        spare: Vec<f64>,
        values: Vec<f64>,
    }

    #[differentiate]
    impl LayerWeights {
        pub fn new(x: &[f64]) -> Self {
            Self {
                spare: x[4..].to_vec(),
                values: x[..4].to_vec(),
            }
        }

        /// Hides the method of slices.
        pub fn first(&self) -> f64 {
            self.spare[0] * self.iter().sum::<f64>()
        }
    }

    #[differentiate]
    impl Deref for LayerWeights {
        type Target = Vec<f64>;

        fn deref(&self) -> &Vec<f64> {
            &self.values
        }
    }

    #[differentiate]
    impl DerefMut for LayerWeights {
        fn deref_mut(&mut self) -> &mut Self::Target {
            &mut self.values
        }
    }

    #[derive(Differentiable)]
    pub struct HiddenLayer(pub LayerWeights);

    #[differentiate]
    impl Deref for HiddenLayer {
        type Target = LayerWeights;

        fn deref(&self) -> &LayerWeights {
            &self.0
        }
    }

    #[derive(Clone, Copy, Differentiable)]
    pub struct RestMass(pub f64);

    #[differentiate]
    impl Deref for RestMass {
        type Target = f64;

        fn deref(&self) -> &f64 {
            &self.0
        }
    }

    #[derive(Differentiable)]
    pub struct Glider {
        pub position: f64,
        pub speed: f64,
    }

    #[differentiate]
    impl Glider {
        pub fn advance(&mut self, time: f64) {
            self.position += time * self.speed;
        }

        pub fn energy(&self) -> f64 {
            self.position.sin() + self.speed * self.speed
        }
    }

    #[derive(Differentiable)]
    pub struct TaggedGlider {
        /// Hides the body's.
        pub speed: f64,
        pub body: Glider,
    }

    #[differentiate]
    impl Deref for TaggedGlider {
        type Target = Glider;

        fn deref(&self) -> &Glider {
            &self.body
        }
    }

    #[differentiate]
    impl DerefMut for TaggedGlider {
        fn deref_mut(&mut self) -> &mut Glider {
            &mut self.body
        }
    }
}

#[differentiate]
fn of_a_vec(x: &[f64]) -> f64 {
    let mut weights = LayerWeights::new(x);
    weights.push(x[4] * x[5]);
    for weight in weights.iter_mut() {
        *weight *= x[0];
    }
    weights.swap(0, 2);
    let squares: f64 = weights.iter().map(|weight| weight * weight).sum();
    squares * weights[0] + weights.first() * weights.last().unwrap() / weights.len() as f64
}

#[differentiate]
fn of_a_float(x: &[f64]) -> f64 {
    let (light, heavy) = (RestMass(x[0] * x[1]), &RestMass(x[2]));
    *light * heavy.exp() + light.powi(2) * **heavy
}

#[differentiate]
fn of_a_struct(x: &[f64]) -> f64 {
    let body = Glider {
        position: x[0],
        speed: x[1],
    };
    let mut tagged = TaggedGlider { speed: x[2], body };
    tagged.advance(x[3]);
    tagged.position *= x[4];
    tagged.position *= tagged.position;
    tagged.position = tagged.position.cos() + x[5];
    tagged.energy() * tagged.speed * tagged.position
}

#[differentiate]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[differentiate]
fn scale(values: &mut [f64], by: f64) {
    values[1] *= by;
}

#[differentiate]
fn coerced(x: &[f64]) -> f64 {
    let mut weights = LayerWeights::new(x);
    scale(&mut weights, x[5]);
    let (borrowed, other) = (&weights, weights.clone());
    let view: &[f64] = &other;
    dot(&weights, borrowed) * view[1]
}

#[differentiate]
fn chained(x: &[f64]) -> f64 {
    let layer = HiddenLayer(LayerWeights::new(x));
    layer.iter().product::<f64>() + layer.first()
}

#[differentiate]
fn raw_field(x: &[f64]) -> f64 {
    let body = Glider {
        position: x[0],
        speed: x[1],
    };
    let tagged = TaggedGlider { speed: x[2], body };
    tagged.r#speed * tagged.r#position
}
