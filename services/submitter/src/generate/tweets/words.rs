//! Words and hashtags in several scripts.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::generate::Dice;

/// Each language, how many people in a hundred write it, and its words.
const LANGUAGES: [(&str, u32, &str); 8] = [
    (
        "en",
        42,
        "the a today love new music game haha hahaha Haha cloud coffee morning night city rain friends thanks great news live watch happy weekend \"really\" it's &amp; 😂 🎉 ❤️",
    ),
    (
        "ja",
        20,
        "今日 は とても 楽しい 音楽 ありがとう おはよう 東京 雨 友達 新しい ゲーム 笑 ｗｗｗ 見て 週末 ✨",
    ),
    (
        "es",
        13,
        "hoy el la música gracias mañana noche ciudad lluvia amigos jajaja fútbol ¿qué? ¡vamos! corazón 😍",
    ),
    ("ar", 7, "اليوم صباح الخير شكرا موسيقى مدينة مطر أصدقاء جديد أخبار هههه سعيد"),
    ("pt", 6, "hoje não você música obrigado manhã noite cidade chuva amigos kkkk coração"),
    ("in", 6, "hari ini selamat pagi terima kasih musik kota hujan teman baru wkwkwk"),
    ("fr", 3, "aujourd'hui la musique merci matin été ville pluie amis déjà ça mdr cœur"),
    ("tr", 3, "bugün günaydın teşekkürler müzik şehir yağmur arkadaşlar İyi ılık çok güzel"),
];
const STEMS: [&str; 16] = [
    "Music",
    "NowPlaying",
    "Cloud",
    "Fútbol",
    "東京",
    "News",
    "İstanbul",
    "Travel",
    "موسيقى",
    "Été",
    "Coffee",
    "ゲーム",
    "Photo",
    "Coração",
    "Weekend",
    "Новости",
];

/// The words of each language.
pub struct Words(Vec<Vec<&'static str>>);

impl Words {
    pub fn new() -> Self {
        Self(LANGUAGES.iter().map(|(.., words)| words.split(' ').collect()).collect())
    }

    /// Up to `most` words, now and then with a tab or a line break between them.
    pub fn text(&self, language: usize, most: usize, dice: &mut Dice) -> String {
        let mut text = String::new();
        for _ in 0..dice.random_range(2..=most) {
            text.extend(self.0[language].choose(dice).copied());
            text.push(match dice.random_range(0..300) {
                0 => '\t',
                1..4 => '\n',
                _ => ' ',
            });
        }
        text.pop();
        text
    }
}

pub fn language(dice: &mut Dice) -> usize {
    let mut left = dice.random_range(0..100u32);
    let holds =
        |&(_, share, _): &(&str, u32, &str)| left.checked_sub(share).map(|it| left = it).is_none();
    LANGUAGES.iter().position(holds).unwrap_or_default()
}

pub fn code(language: usize) -> &'static str {
    LANGUAGES[language].0
}

/// The hashtags, most used first.
pub fn hashtag(rank: usize) -> String {
    let stem = STEMS[rank % STEMS.len()];
    match rank / STEMS.len() {
        0 => stem.into(),
        round => format!("{stem}{round}"),
    }
}
