//! Completion: the checker's offers, narrowed to what has been typed.

use super::describe::{self, Kind};
use super::site::Site;
use super::{abbreviates, glossary};
use opportune_lang::{Analysis, FileId, Offer, Symbol};
use std::ops::Range;

/// The editor asks again as the word grows.
const MOST: usize = 200;

#[derive(Debug)]
pub struct Completion {
    pub label: String,
    pub inserted: String,
    pub kind: Kind,
    pub detail: String,
    pub documentation: String,
}

#[derive(Debug, Default)]
pub struct Completions {
    pub replaced: Range<usize>,
    /// The likeliest first.
    pub items: Vec<Completion>,
    pub is_incomplete: bool,
}

/// `text` is the file as it is now. `None` if the analysis is too old to know the declaration at `offset`.
pub fn complete(analysis: &mut Analysis, file: FileId, text: &str, offset: usize) -> Option<Completions> {
    let site = Site::new(text, offset);
    if !site.takes_name {
        return Some(Completions::default());
    }
    let mut offers = analysis.offers(file, site.before, site.after)?.offers;
    if offers.contains(&Offer::StandardModules) {
        offers = opportune_stdlib::MODULES.iter().map(|(name, _)| Offer::Word((*name).into())).collect();
    }
    let mut fitting: Vec<(&str, &Offer)> = offers.iter().map(|offer| (label(analysis, offer), offer)).collect();
    fitting.retain(|(label, _)| abbreviates(site.typed, label));
    fitting.sort_by_key(|(label, offer)| {
        (!label.trim_start_matches('@').starts_with(site.typed.trim_start_matches('@')), rank(offer))
    });
    let mut seen = foldhash::HashSet::default();
    let distinct = fitting.iter().filter(|(label, offer)| seen.insert((*label, rank(offer))));
    let items = distinct.take(MOST).map(|(label, offer)| item(analysis, label, offer)).collect();
    Some(Completions {
        replaced: offset - site.typed.len()..offset,
        items,
        is_incomplete: fitting.len() > MOST || !site.typed.is_empty(),
    })
}

fn label<'a>(analysis: &'a Analysis, offer: &'a Offer) -> &'a str {
    match offer {
        Offer::Symbol(symbol) => describe::name(analysis, *symbol),
        Offer::Label(class, field) => describe::name(analysis, Symbol::Member(*class, *field)),
        Offer::Variable(name, _) | Offer::Word(name) => name,
        Offer::StandardModules => "",
    }
}

/// What is nearest to the cursor's own code comes first.
fn rank(offer: &Offer) -> u8 {
    match offer {
        Offer::Variable(..) | Offer::Label(..) | Offer::Symbol(Symbol::Member(..) | Symbol::Word(..)) => 0,
        Offer::Word(word) if glossary::look_up(word).is_none_or(|term| term.kind != Kind::Function) => 3,
        Offer::Symbol(Symbol::Modifier(_)) => 2,
        Offer::Symbol(Symbol::Function(_)) => 4,
        Offer::Symbol(_) => 1,
        _ => 5,
    }
}

fn item(analysis: &Analysis, label: &str, offer: &Offer) -> Completion {
    let of = |symbol| {
        (
            describe::kind(analysis, symbol),
            describe::heading(analysis, symbol),
            describe::documentation(analysis, symbol),
        )
    };
    let (kind, detail, documentation) = match offer {
        Offer::Symbol(symbol) => of(*symbol),
        Offer::Label(class, field) => of(Symbol::Member(*class, *field)),
        Offer::Variable(_, ty) => (Kind::Variable, analysis.program().type_name(ty), String::new()),
        _ => glossary::look_up(label).map_or((Kind::Keyword, String::new(), String::new()), |term| {
            (term.kind, term.form.into(), term.meaning.into())
        }),
    };
    let inserted = if let Offer::Label(..) = offer { format!("{label}: ") } else { label.into() };
    Completion { label: label.into(), inserted, kind, detail, documentation }
}
