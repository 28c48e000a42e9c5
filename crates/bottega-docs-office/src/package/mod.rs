//! The zip of parts that an Office file is (ECMA-376 part 2).
//!
//! A part's name here has no leading slash, as in the zip: `xl/workbook.xml`. Names are compared
//! without regard to case. The package itself, as the source of relationships, is the empty name.

mod archive;
mod check;
mod content_types;
mod flavor;
mod list;
mod relationships;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use bottega_docs_core::{Error, Image, Result, Source};

use self::archive::Archive;

use self::content_types::CONTENT_TYPES_PART;
pub use self::flavor::for_extension;
use self::list::List;
pub use self::relationships::{Links, Relationship};
use crate::xml::{self, Element, namespaces};

/// An Office file. Changes are held in memory until [`Package::to_bytes`].
#[derive(Clone)]
pub struct Package {
    archive: Option<Archive>,
    /// By [`key`].
    parts: BTreeMap<String, Part>,
    /// The parts of the pictures that were added, by their bytes.
    images: HashMap<Arc<Vec<u8>>, String>,
    is_strict: bool,
}

#[derive(Clone)]
struct Part {
    name: String,
    /// Its place in the archive that was opened.
    index: Option<usize>,
    /// Its new contents.
    changed: Option<Vec<u8>>,
    /// If it is a list, and has been read as one.
    list: OnceLock<List>,
}

impl Part {
    fn new(name: String, index: Option<usize>) -> Self {
        Self { name, index, changed: None, list: OnceLock::new() }
    }

    fn new_contents(&self) -> Option<Cow<'_, [u8]>> {
        match self.list.get().filter(|list| list.is_edited()) {
            Some(list) => Some(list.root().to_document().into_bytes().into()),
            None => self.changed.as_deref().map(Cow::Borrowed),
        }
    }
}

fn missing(name: &str) -> Error {
    Error::input(format!("the file is damaged: its part `{name}` is missing"))
}

/// Writers disagree on case, slashes and percent-encoding between a link and the name it means.
fn key(name: &str) -> String {
    percent_encoding::percent_decode_str(name)
        .decode_utf8_lossy()
        .replace('\\', "/")
        .trim_start_matches('/')
        .to_ascii_lowercase()
}

impl Default for Package {
    /// A package with no parts.
    fn default() -> Self {
        let mut package = Self {
            archive: None,
            parts: BTreeMap::new(),
            images: HashMap::new(),
            is_strict: false,
        };
        package.write_xml(CONTENT_TYPES_PART, &content_types::initial());
        package
    }
}

impl Package {
    pub fn open(source: &Source) -> Result<Self> {
        let (archive, names) = Archive::open(source)
            .map_err(|error| error.at(format!("`{}`", source.path.display())))?;
        let part = |(index, name): (usize, String)| (key(&name), Part::new(name, Some(index)));
        let parts = names
            .into_iter()
            .enumerate()
            .filter(|(_, name)| !name.ends_with('/'))
            .map(part)
            .collect();
        let mut package =
            Self { archive: Some(archive), parts, images: HashMap::new(), is_strict: false };
        package.is_strict = package
            .relationships("")?
            .iter()
            .any(|link| link.type_uri.starts_with(namespaces::STRICT_ROOT));
        Ok(package)
    }

    /// The workbook, document or presentation part.
    pub fn main_part(&self) -> Result<String> {
        self.related("", "officeDocument")?
            .ok_or_else(|| Error::input("the zip is not an Office file: it has no main part"))
    }

    /// Whether the file is Strict Open XML. What is written into one gets Strict namespaces.
    pub fn is_strict(&self) -> bool {
        self.is_strict
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts.values().map(|part| part.name.as_str())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.parts.contains_key(&key(name))
    }

    /// A free name, with a number for `{}` in `pattern`: the next one, if those in use have no
    /// gaps.
    pub fn unused_name(&self, pattern: &str) -> String {
        let name = |number: usize| pattern.replace("{}", &number.to_string());
        let (mut used, mut free) = (0, 1);
        while self.contains(&name(free)) {
            (used, free) = (free, free * 2);
        }
        while used + 1 < free {
            let middle = usize::midpoint(used, free);
            *if self.contains(&name(middle)) { &mut used } else { &mut free } = middle;
        }
        name(free)
    }

    pub fn read(&self, name: &str) -> Result<Cow<'_, [u8]>> {
        let part = self.parts.get(&key(name)).ok_or_else(|| missing(name))?;
        match (part.new_contents(), part.index.zip(self.archive.as_ref())) {
            (Some(contents), _) => Ok(contents),
            (None, Some((index, archive))) => {
                archive.read(index).map(Cow::Owned).map_err(|error| error.at(name))
            }
            (None, None) => Err(missing(name)),
        }
    }

    pub fn read_xml(&self, name: &str) -> Result<Element> {
        let bytes = self.read(name)?;
        xml::decode(&bytes).and_then(|text| xml::parse(&text)).map_err(|error| error.at(name))
    }

    /// The content types or a list of relationships, which is parsed only once.
    fn list(&self, name: &str) -> Result<&List> {
        let part = self.parts.get(&key(name)).ok_or_else(|| missing(name))?;
        if let Some(list) = part.list.get() {
            return Ok(list);
        }
        let root = self.read_xml(name)?;
        Ok(part.list.get_or_init(|| List::new(name, root)))
    }

    fn list_mut(&mut self, name: &str) -> Result<&mut List> {
        self.list(name)?;
        self.parts
            .get_mut(&key(name))
            .and_then(|part| part.list.get_mut())
            .ok_or_else(|| missing(name))
    }

    /// Replaces a part's contents. A new part needs a content type too: see [`Package::add`].
    pub fn write(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        let part = self.parts.entry(key(name)).or_insert_with(|| Part::new(name.to_owned(), None));
        (part.changed, part.list) = (Some(bytes.into()), OnceLock::new());
    }

    pub fn write_xml(&mut self, name: &str, root: &Element) {
        let document = if self.is_strict {
            with_strict_namespaces(root).to_document()
        } else {
            root.to_document()
        };
        self.write(name, document);
    }

    /// Changes an XML part. If `edit` leaves the tree as it was, the part keeps its bytes.
    pub fn edit_xml<T>(&mut self, name: &str, edit: impl FnOnce(&mut Element) -> T) -> Result<T> {
        let before = self.read_xml(name)?;
        let mut after = before.clone();
        let result = edit(&mut after);
        if after != before {
            self.write_xml(name, &after);
        }
        Ok(result)
    }

    pub fn add(&mut self, name: &str, content_type: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.write(name, bytes);
        self.set_content_type(name, content_type)
    }

    pub fn add_xml(&mut self, name: &str, content_type: &str, root: &Element) -> Result<()> {
        self.write_xml(name, root);
        self.set_content_type(name, content_type)
    }

    /// Adds a picture under `folder`, such as `word/media`, unless it was added before. Returns
    /// the id of a relationship to it from `source`.
    pub fn add_image(&mut self, source: &str, folder: &str, image: &Image) -> Result<String> {
        // Its part may have been removed since, and the name given to another picture.
        let is_kept = |name: &&String| self.read(name).is_ok_and(|bytes| *bytes == **image.bytes);
        if let Some(name) = self.images.get(&image.bytes).filter(is_kept).cloned() {
            return self.relate(source, "image", &name);
        }
        let extension = image.kind.extension();
        let name = self.unused_name(&format!("{folder}/image{{}}.{extension}"));
        self.add(&name, &format!("image/{extension}"), image.bytes.as_slice())?;
        self.images.insert(image.bytes.clone(), name.clone());
        self.relate(source, "image", &name)
    }

    /// Removes a part with its content type and its own relationships, but not those that lead to
    /// it. To drop one of those and all that only it kept alive, use [`Package::unrelate`].
    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.remove_all([name])
    }

    fn remove_all<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let keys: HashSet<String> = names
            .into_iter()
            .flat_map(|name| [key(name), key(&relationships::part_for(name))])
            .collect();
        for key in &keys {
            self.parts.remove(key);
        }
        self.remove_content_types(&keys)
    }

    /// The file. Parts keep their order, and untouched ones their compressed bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut parts: Vec<&Part> = self.parts.values().collect();
        parts.sort_by_key(|part| part.index.unwrap_or(usize::MAX));
        archive::write(self.archive.as_ref(), &parts)
            .map_err(|error| Error::input(format!("cannot copy the file's parts: {error}")))
    }
}

fn with_strict_namespaces(root: &Element) -> Element {
    let mut root = root.clone();
    root.visit_mut(&mut |element| {
        let is_graphic = element.name == "a:graphicData";
        for (name, value) in &mut element.attributes {
            if name.starts_with("xmlns") || (is_graphic && name == "uri") {
                *value = namespaces::to_strict(value);
            }
        }
    });
    root
}
