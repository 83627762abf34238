//! A road in world coordinates, as users give and take it.

/// A closed centerline with the road's width on each side. The first point is not repeated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Road {
    /// The centerline, in driving order.
    pub center: Vec<[f64; 2]>,
    /// At each point, the distance to the border on the driver's left.
    pub left_width: Vec<f64>,
    /// At each point, the distance to the border on the driver's right.
    pub right_width: Vec<f64>,
    /// The centerline's z at each point, or none for a level road. All the other lengths are in plan.
    pub height: Vec<f64>,
    /// The cross-section's slope at each point in radians, positive with the left border higher, or
    /// none for a road without banking.
    pub bank: Vec<f64>,
}

impl Road {
    /// Whether it has heights or banking.
    pub fn is_hilly(&self) -> bool {
        !(self.height.is_empty() && self.bank.is_empty())
    }
}
