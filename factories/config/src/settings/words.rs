//! Keys and names, which ignore case, `-` and `_`.

pub(crate) fn same_word(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = char> {
        let letters = word.chars().filter(|c| !matches!(c, '-' | '_'));
        letters.flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// `"a", "b" or "c"`.
pub(crate) fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quoted = Vec::from_iter(words.into_iter().map(|word| format!("{word:?}")));
    match quoted.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

/// Declares an enum whose variants are written as words.
macro_rules! words {
    ($(#[$attribute:meta])* enum $name:ident { $($variant:ident = $word:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
        #[serde(try_from = "toml::Value")]
        pub(crate) enum $name {
            $($variant,)*
        }

        impl $name {
            pub(crate) const WORDS: &[&str] = &[$($word),*];

            pub(crate) fn find(word: &str) -> Option<Self> {
                let mut pairs = Self::WORDS.iter().zip([$(Self::$variant),*]);
                let found = pairs.find(|(known, _)| $crate::settings::same_word(known, word));
                found.map(|(_, variant)| variant)
            }

            pub(crate) fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl TryFrom<toml::Value> for $name {
            type Error = String;

            fn try_from(value: toml::Value) -> Result<Self, String> {
                let accepted = || $crate::settings::one_of(Self::WORDS.iter().copied());
                let found = value.as_str().and_then(Self::find);
                found.ok_or_else(|| $crate::settings::values::expected(accepted(), &value))
            }
        }
    };
}

pub(super) use words;
