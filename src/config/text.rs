//! A config as flat keys: TOML, serde and the description of each key.

use std::fmt::Write;
use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::{Table, Value};

use super::Config;
use crate::error::{Error, Result};
use crate::generators::Generator;

/// The description of one flat key.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyInfo {
    /// The key.
    pub name: &'static str,
    /// The heading that it comes under.
    pub group: &'static str,
    /// What it does.
    pub about: String,
    /// Its value in this config, or `None` if it is optional and not set.
    pub value: Option<Value>,
    /// Its limits as text, such as `0 to 1`, if it has any.
    pub limits: Option<String>,
    /// Whether it can be a range, or be set for each track.
    pub varies: bool,
}

pub(super) fn number(number: f64) -> String {
    let plain = number == 0.0 || (1e-4..1e6).contains(&number.abs());
    if plain { (number as f32).to_string() } else { format!("{number:e}") }
}

pub(super) fn limits(limits: &RangeInclusive<f64>) -> String {
    format!("{} to {}", number(*limits.start()), number(*limits.end()))
}

impl Config {
    /// Every key, with its value here.
    pub fn keys(&self) -> Vec<KeyInfo> {
        let names: Vec<_> = Generator::ALL.iter().map(|generator| generator.name()).collect();
        let mut keys = vec![KeyInfo {
            name: "generator",
            group: self.groups()[0].title().trim(),
            about: format!("One of {}; or a mix, such as \"bezier=3,polar=1\".", names.join(", ")),
            value: Some(self.generator.to_value()),
            limits: None,
            varies: false,
        }];
        for group in self.groups() {
            keys.extend(group.entries().into_iter().map(|(info, setting)| KeyInfo {
                name: info.name,
                group: group.title().trim(),
                about: info.doc.split_whitespace().collect::<Vec<_>>().join(" "),
                value: setting.value(),
                limits: info.limits.as_ref().map(limits),
                varies: setting.varies(),
            }));
        }
        keys
    }

    /// Sets a key from text as typed after `KEY=`: a TOML value, or else a bare word.
    ///
    /// # Errors
    ///
    /// As for [`Config::set`].
    pub fn set_text(&mut self, key: &str, text: &str) -> Result<&mut Self> {
        let text = text.trim();
        // TOML has no `.5` or `5.`, which people type all the same.
        let number = || text.parse().ok().map(Value::Float);
        self.set(key.trim(), text.parse().ok().or_else(number).unwrap_or_else(|| Value::from(text)))
    }

    /// Sets every key of `table`. A `preset` key first replaces the whole config by that preset.
    ///
    /// # Errors
    ///
    /// As for [`Config::set`] and [`Config::preset`]. Earlier keys stay set.
    pub fn update(&mut self, table: &Table) -> Result<&mut Self> {
        if let Some(name) = table.get("preset") {
            *self = Self::preset(
                name.as_str().ok_or_else(|| Error::setting("preset", "must be a name"))?,
            )?;
        }
        for (key, value) in table.iter().filter(|(key, _)| *key != "preset") {
            self.set(key, value.clone())?;
        }
        Ok(self)
    }

    /// Sets the keys of a TOML document, as [`Config::update`] does.
    ///
    /// # Errors
    ///
    /// The text is not TOML, or as for [`Config::update`].
    pub fn update_from_toml(&mut self, text: &str) -> Result<&mut Self> {
        self.update(
            &text.parse().map_err(|error: toml::de::Error| Error::Input(error.to_string()))?,
        )
    }

    /// The defaults with the keys of a TOML document, checked.
    ///
    /// # Errors
    ///
    /// As for [`Config::update_from_toml`] and [`Config::check`].
    pub fn from_toml(text: &str) -> Result<Self> {
        let mut config = Self::default();
        config.update_from_toml(text)?.check()?;
        Ok(config)
    }

    /// Every key that has a value.
    pub fn to_table(&self) -> Table {
        self.values().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    /// The names and the values of [`Config::keys`], which takes far longer.
    pub(crate) fn values(&self) -> impl Iterator<Item = (&'static str, Option<Value>)> {
        let others = self.entries().map(|(info, setting)| (info.name, setting.value()));
        [("generator", Some(self.generator.to_value()))].into_iter().chain(others)
    }

    /// The keys that [`Config::update`] needs to turn `base` into this.
    pub(crate) fn changes_from(&self, base: &Self) -> Table {
        let changed = self.values().zip(base.values()).filter(|(own, base)| own != base);
        changed
            .map(|((name, value), _)| (name.to_owned(), value.unwrap_or("none".into())))
            .collect()
    }

    /// The whole config as TOML, with a comment on every key.
    pub fn to_commented_toml(&self) -> String {
        let mut text = String::from(
            "# A key marked * can also be a range, [low, high], that each track draws from.\n",
        );
        let mut group = "";
        for key in self.keys() {
            if std::mem::replace(&mut group, key.group) != key.group {
                let _ = write!(text, "\n## {group}\n");
            }
            let limits = key.limits.map(|limits| format!(" ({limits})")).unwrap_or_default();
            let mark = if key.varies { " *" } else { "" };
            let value = key.value.unwrap_or("none".into());
            let _ = write!(text, "\n# {}{limits}{mark}\n{} = {value}\n", key.about, key.name);
        }
        text
    }
}

impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_table().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut config = Self::default();
        let checked =
            config.update(&Table::deserialize(deserializer)?).and_then(|config| config.check());
        checked.map(|()| config).map_err(serde::de::Error::custom)
    }
}
