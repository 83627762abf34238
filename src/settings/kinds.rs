//! The types that a parameter can have.

use toml::Value;

use super::TableEntry;

/// A real parameter: one value for all tracks, or a range from which each track's seed draws one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Param {
    /// The same for every track.
    Fixed(f64),
    /// Uniform between a low and a high value.
    Range(f64, f64),
}

impl Param {
    /// The least value that a track can get.
    pub fn low(self) -> f64 {
        match self {
            Self::Fixed(low) | Self::Range(low, _) => low,
        }
    }

    /// The greatest value that a track can get.
    pub fn high(self) -> f64 {
        match self {
            Self::Fixed(high) | Self::Range(_, high) => high,
        }
    }
}

impl Default for Param {
    fn default() -> Self {
        Self::Fixed(0.0)
    }
}

impl From<f64> for Param {
    fn from(value: f64) -> Self {
        Self::Fixed(value)
    }
}

impl From<std::ops::RangeInclusive<f64>> for Param {
    fn from(range: std::ops::RangeInclusive<f64>) -> Self {
        Self::Range(*range.start(), *range.end())
    }
}

/// A parameter's value, whatever its type.
pub(crate) trait Setting {
    /// Takes `value`, or says what the key "must be".
    fn assign(&mut self, value: &Value) -> Result<(), String>;
    /// `None` when an optional key is not set.
    fn value(&self) -> Option<Value>;
    fn entry(&self) -> TableEntry;
    /// The low and high numbers in the value, to check against the key's limits.
    fn extent(&self) -> Option<[f64; 2]> {
        None
    }
    /// Whether each track can have a value of its own.
    fn varies(&self) -> bool {
        false
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

fn pair(value: &Value) -> Option<[f64; 2]> {
    match value.as_array()?.as_slice() {
        [low, high] => Some([number(low)?, number(high)?]),
        _ => None,
    }
}

impl Setting for f64 {
    fn assign(&mut self, value: &Value) -> Result<(), String> {
        *self = number(value).ok_or("a number")?;
        Ok(())
    }
    fn value(&self) -> Option<Value> {
        Some(Value::Float(*self))
    }
    fn entry(&self) -> TableEntry {
        TableEntry::Real(*self, *self)
    }
    fn extent(&self) -> Option<[f64; 2]> {
        Some([*self; 2])
    }
}

impl Setting for [f64; 2] {
    fn assign(&mut self, value: &Value) -> Result<(), String> {
        *self = pair(value).ok_or("a range [low, high]")?;
        Ok(())
    }
    fn value(&self) -> Option<Value> {
        Some(self.to_vec().into())
    }
    fn entry(&self) -> TableEntry {
        TableEntry::Real(self[0], self[1])
    }
    fn extent(&self) -> Option<[f64; 2]> {
        Some(*self)
    }
}

impl Setting for [f64; 3] {
    fn assign(&mut self, value: &Value) -> Result<(), String> {
        let numbers =
            value.as_array().and_then(|array| array.iter().map(number).collect::<Option<Vec<_>>>());
        *self = numbers
            .and_then(|numbers| numbers.try_into().ok())
            .ok_or("three numbers, [x, y, z]")?;
        Ok(())
    }
    fn value(&self) -> Option<Value> {
        Some(self.to_vec().into())
    }
    fn entry(&self) -> TableEntry {
        TableEntry::Triple(*self)
    }
    fn extent(&self) -> Option<[f64; 2]> {
        // This order keeps a NaN at one end.
        let mut sorted = *self;
        sorted.sort_by(f64::total_cmp);
        Some([sorted[0], sorted[2]])
    }
}

impl Setting for Param {
    fn assign(&mut self, value: &Value) -> Result<(), String> {
        let range = || pair(value).map(|[low, high]| Self::Range(low, high));
        *self = number(value).map(Self::Fixed).or_else(range).ok_or("a number or [low, high]")?;
        Ok(())
    }
    fn value(&self) -> Option<Value> {
        match *self {
            Self::Fixed(value) => value.value(),
            Self::Range(low, high) => [low, high].value(),
        }
    }
    fn entry(&self) -> TableEntry {
        TableEntry::Real(self.low(), self.high())
    }
    fn extent(&self) -> Option<[f64; 2]> {
        Some([self.low(), self.high()])
    }
    fn varies(&self) -> bool {
        true
    }
}

impl Setting for u32 {
    fn assign(&mut self, value: &Value) -> Result<(), String> {
        let whole = value.as_integer().ok_or("a whole number")?;
        *self = whole.try_into().map_err(|_| "a whole number within its limits")?;
        Ok(())
    }
    fn value(&self) -> Option<Value> {
        Some((*self).into())
    }
    fn entry(&self) -> TableEntry {
        TableEntry::Whole(*self)
    }
    fn extent(&self) -> Option<[f64; 2]> {
        Some([f64::from(*self); 2])
    }
}

impl Setting for bool {
    fn assign(&mut self, value: &Value) -> Result<(), String> {
        *self = value.as_bool().ok_or("true or false")?;
        Ok(())
    }
    fn value(&self) -> Option<Value> {
        Some((*self).into())
    }
    fn entry(&self) -> TableEntry {
        TableEntry::Whole(u32::from(*self))
    }
}

/// TOML has no null, so the word `none` unsets a key.
impl<T: Setting + Default> Setting for Option<T> {
    fn assign(&mut self, value: &Value) -> Result<(), String> {
        if value.as_str().is_some_and(|word| word.eq_ignore_ascii_case("none")) {
            *self = None;
        } else {
            let mut inner = T::default();
            inner.assign(value).map_err(|wanted| format!("{wanted}, or none"))?;
            *self = Some(inner);
        }
        Ok(())
    }
    fn value(&self) -> Option<Value> {
        self.as_ref()?.value()
    }
    fn entry(&self) -> TableEntry {
        self.as_ref().map_or(TableEntry::Unset, T::entry)
    }
    fn extent(&self) -> Option<[f64; 2]> {
        self.as_ref()?.extent()
    }
    fn varies(&self) -> bool {
        T::default().varies()
    }
}

/// Declares an enum that users name by a word. Kernels read it as `Variant as usize`.
macro_rules! choice {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// The word that users type.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                let found = Self::ALL.iter().find(|choice| choice.name().eq_ignore_ascii_case(word));
                found.copied().ok_or_else(|| {
                    let kind = stringify!($name).to_lowercase();
                    let choices = $crate::error::choices(word, [$($word,)+]);
                    $crate::Error::Input(format!("there is no {kind} `{word}`: {choices}"))
                })
            }
        }

        impl $crate::settings::Setting for $name {
            fn assign(&mut self, value: &toml::Value) -> Result<(), String> {
                let parsed = value.as_str().and_then(|word| word.parse().ok());
                *self = parsed.ok_or_else(|| format!("one of {}", [$($word,)+].join(", ")))?;
                Ok(())
            }
            fn value(&self) -> Option<toml::Value> {
                Some(self.name().into())
            }
            fn entry(&self) -> $crate::settings::TableEntry {
                $crate::settings::TableEntry::Whole(*self as u32)
            }
        }
    };
}
pub(crate) use choice;
