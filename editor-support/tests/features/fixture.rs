//! A workspace of unsaved buffers, from one string.

use opportune_editor_support::{Place, Workspace};
use opportune_lang::{Analysis, Span};

pub const SHOPS: &str = "concept place
## Sells things.
concept store is place { price: int = 50, liked: bool = false }
concept shoe-store is store { sizes: [int] = [] }
concept person { age: int = 1 }
object truc: store
object manny's: shoe-store(liked: true)
object ann: person
event seen { store: store, by: person }
action survey at @store: store with @friend: person { average-time = 5; takes 1s }
action look at @store with @friend is survey { on seen(store: @store, by: @friend); effect { print @store } }
action rest for @span: time { effect { } }
modifier good for @s: store = @s.liked
modifier roomy for @s: shoe-store = len(@s.sizes)
modifier older(@age: int) for @p: person = @p.age > @age
modifier quickly for @a: survey = 100 - @a.average-time
fn twice(@n: int, @m: int) -> int = 2 * @n * @m
";

pub struct Fixture {
    pub workspace: Workspace,
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// The file with the cursor.
    pub name: String,
    pub offset: usize,
}

impl Fixture {
    pub fn new(text: &str) -> Self {
        let workspace = Workspace::new(|path| Err(format!("cannot read {}", path.display())));
        let mut fixture = Self { workspace, files: Vec::new(), name: String::new(), offset: 0 };
        for file in format!("main.dsl\n{text}").split("#- ") {
            let (name, text) = file.split_once('\n').unwrap();
            let name = format!("/fixture/{name}");
            if let Some(offset) = text.find("$0") {
                (fixture.name, fixture.offset) = (name.clone(), offset);
            }
            fixture.workspace.edit(&name, text.replacen("$0", "", 1).into());
            fixture.files.push((name, text.replacen("$0", "", 1)));
        }
        fixture.workspace.settle();
        fixture
    }

    pub fn in_shops(text: &str) -> Self {
        Self::new(&format!("{SHOPS}{text}"))
    }

    pub fn text(&self) -> std::sync::Arc<str> {
        self.workspace.buffer(&self.name).unwrap().clone()
    }

    pub fn cursor(&mut self) -> (&mut Analysis, Span) {
        let (analysis, file) = self.workspace.program_of(&self.name).unwrap();
        (analysis, Span::at(file, self.offset))
    }

    /// The fixture's own string, with `new` written at each place.
    pub fn rewritten(&self, places: &[Place], new: &str) -> String {
        let each = |(name, text): &(String, String)| {
            let mut text = text.clone();
            places
                .iter()
                .rev()
                .filter(|place| place.file.name == *name)
                .for_each(|place| text.replace_range(place.range.clone(), new));
            format!("#- {}\n{text}", &name["/fixture/".len()..])
        };
        self.files.iter().map(each).collect::<String>().replacen("#- main.dsl\n", "", 1)
    }
}
