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
    /// A flag. As a raw word it is 0 or 1.
    Bool,
    /// `u8`. Four make a raw word.
    U8,
}

impl Element {
    /// The raw words in one number.
    #[inline(always)]
    pub(crate) const fn words(self) -> usize {
        if matches!(self, Self::F64) { 2 } else { 1 }
    }

    /// Its name in `.npy` files and in NumPy's array interface.
    pub(crate) fn numpy_type(self) -> &'static str {
        match self {
            Self::F32 => "<f4",
            Self::F64 => "<f8",
            Self::U32 => "<u4",
            Self::I32 => "<i4",
            Self::Bool => "|b1",
            Self::U8 => "|u1",
        }
    }
}

/// Declares an enum of arrays, each with a description, a name, an element and a width.
macro_rules! named_arrays {
    (
        $(#[$about:meta])* $arrays:ident;
        $($(#[doc = $doc:literal])+ $variant:ident $name:literal: [$element:ident; $width:expr],)+
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $arrays {
            $($(#[doc = $doc])+ $variant,)+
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

            /// What it holds, as Python's `help` and the manual show it.
            pub fn about(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc),+).trim(),)+
                }
            }

            /// The type of its numbers.
            pub const fn element(self) -> crate::backend::Element {
                match self {
                    $(Self::$variant => crate::backend::Element::$element,)+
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
