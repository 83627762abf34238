//! What is known of a named array before it has any numbers.

/// The type of an array's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `u32`.
    U32,
    /// `i32`.
    I32,
    /// A `u32` that is 0 or 1.
    Bool,
}

/// Declares an enum of arrays, each with a name, an element and a width.
macro_rules! named_arrays {
    (
        $(#[$about:meta])* $arrays:ident;
        $($(#[$doc:meta])* $variant:ident $name:literal: [$element:ident; $width:expr],)+
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $arrays {
            $($(#[$doc])* $variant,)+
        }

        impl $arrays {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// The array's name in Python, and in files that hold it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            /// The type of its numbers.
            pub const fn element(self) -> crate::track::Element {
                match self {
                    $(Self::$variant => crate::track::Element::$element,)+
                }
            }

            /// Numbers in each value. More than one make a last axis.
            pub const fn width(self) -> usize {
                match self {
                    $(Self::$variant => $width,)+
                }
            }
        }
    };
}
pub(crate) use named_arrays;
