//! A text's meaning, as a direction.

/// One byte a dimension, which ranks as well as four do.
#[derive(Clone, Debug)]
pub struct Vector {
    components: Box<[i8]>,
    length: f32,
}

impl Vector {
    pub(crate) fn new(components: &[f32]) -> Self {
        let largest = components.iter().fold(f32::EPSILON, |largest, component| largest.max(component.abs()));
        Self::of(components.iter().map(|component| (component / largest * 127.0).round() as i8).collect())
    }

    fn of(components: Box<[i8]>) -> Self {
        Self { length: dot(&components, &components).sqrt().max(1.0), components }
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::of(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.components.iter().map(|component| component.cast_unsigned()).collect()
    }

    /// The cosine of the angle between the two.
    pub fn similarity(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) / (self.length * other.length)
    }
}

fn dot(left: &[i8], right: &[i8]) -> f32 {
    let products = left.iter().zip(right).map(|(left, right)| i32::from(*left) * i32::from(*right));
    products.fold(0, i32::wrapping_add) as f32
}
