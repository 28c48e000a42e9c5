//! The tree, and the ways to search, build and change it.

use std::str::FromStr;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Element {
    /// With its prefix.
    pub name: String,
    /// Unescaped, in the order of the file, with the namespace declarations among them.
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Element(Element),
    /// Unescaped text.
    Text(String),
    /// Markup that is written as it is: a comment, a processing instruction, or a fragment.
    Raw(String),
}

impl From<Element> for Node {
    fn from(element: Element) -> Self {
        Self::Element(element)
    }
}

impl Node {
    pub fn as_element(&self) -> Option<&Element> {
        if let Self::Element(element) = self { Some(element) } else { None }
    }

    pub fn as_element_mut(&mut self) -> Option<&mut Element> {
        if let Self::Element(element) = self { Some(element) } else { None }
    }
}

/// Building.
impl Element {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn with(mut self, attribute: &str, value: impl ToString) -> Self {
        self.set(attribute, value);
        self
    }

    pub fn with_child(self, child: Self) -> Self {
        self.with_children([child])
    }

    /// Takes an `Option` too.
    pub fn with_children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children.into_iter().map(Node::Element));
        self
    }

    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        self.set_text(text);
        self
    }
}

/// Searching.
impl Element {
    /// The name without its prefix.
    pub fn local_name(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |(_, local)| local)
    }

    pub fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| name == attribute).map(|(_, value)| value.as_str())
    }

    /// An attribute as a number, or whatever else parses.
    pub fn parsed<T: FromStr>(&self, attribute: &str) -> Option<T> {
        self.get(attribute)?.trim().parse().ok()
    }

    /// An attribute as a boolean, in any of its spellings.
    pub fn flag(&self, attribute: &str) -> Option<bool> {
        self.get(attribute).map(|value| matches!(value, "1" | "true" | "on"))
    }

    pub fn elements(&self) -> impl DoubleEndedIterator<Item = &Self> {
        self.children.iter().filter_map(Node::as_element)
    }

    /// The children of one name.
    pub fn all<'a>(&'a self, name: &str) -> impl DoubleEndedIterator<Item = &'a Self> {
        self.elements().filter(move |child| child.name == name)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.all(name).next()
    }

    /// Follows the first child of each name.
    pub fn path(&self, names: &[&str]) -> Option<&Self> {
        names.iter().try_fold(self, |element, name| element.child(name))
    }

    /// This element and all below it, in the order of the file.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let element = pending.pop()?;
            pending.extend(element.elements().rev());
            Some(element)
        })
    }

    /// Like [`Element::descendants`], without the `mc:Fallback`s that repeat newer markup.
    pub fn current_descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let element = pending.pop()?;
            pending.extend(element.elements().rev().filter(|child| child.name != "mc:Fallback"));
            Some(element)
        })
    }

    /// The ids of the relationships that this element and all below it use.
    pub fn relationship_ids(&self) -> impl Iterator<Item = &str> {
        let attributes = self.descendants().flat_map(|element| &element.attributes);
        attributes
            .filter(|(name, _)| name.starts_with("r:") || name == "o:relid")
            .map(|(_, id)| id.as_str())
    }

    /// The first element of a name, at any depth.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.descendants().find(|element| element.name == name)
    }

    /// The text directly inside.
    pub fn text(&self) -> String {
        self.children
            .iter()
            .filter_map(
                |child| if let Node::Text(text) = child { Some(text.as_str()) } else { None },
            )
            .collect()
    }
}

/// Changing.
impl Element {
    #[expect(clippy::needless_pass_by_value, reason = "callers pass numbers and literals")]
    pub fn set(&mut self, attribute: &str, value: impl ToString) {
        match self.attributes.iter_mut().find(|(name, _)| name == attribute) {
            Some((_, old)) => *old = value.to_string(),
            None => self.attributes.push((attribute.into(), value.to_string())),
        }
    }

    pub fn unset(&mut self, attribute: &str) {
        self.attributes.retain(|(name, _)| name != attribute);
    }

    /// Declares a prefix, unless this element does so already.
    pub fn declare(&mut self, prefix: &str, namespace: &str) {
        let attribute = format!("xmlns:{prefix}");
        if self.get(&attribute).is_none() {
            self.set(&attribute, namespace);
        }
    }

    /// Replaces all children with text.
    pub fn set_text(&mut self, text: impl Into<String>) {
        self.children = vec![Node::Text(text.into())];
    }

    pub fn push(&mut self, child: Self) {
        self.children.push(child.into());
    }

    pub fn elements_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        self.children.iter_mut().filter_map(Node::as_element_mut)
    }

    pub fn child_mut(&mut self, name: &str) -> Option<&mut Self> {
        self.elements_mut().find(|child| child.name == name)
    }

    /// The first element that passes a test, at any depth.
    pub fn find_mut(&mut self, is_it: &dyn Fn(&Self) -> bool) -> Option<&mut Self> {
        if is_it(self) {
            Some(self)
        } else {
            self.elements_mut().find_map(|child| child.find_mut(is_it))
        }
    }

    /// Visits this element and all below it, parents first.
    pub fn visit_mut(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
        self.elements_mut().for_each(|child| child.visit_mut(visit));
    }

    /// Keeps the child elements that pass, and all other nodes.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut Self) -> bool) {
        self.children.retain_mut(|child| child.as_element_mut().is_none_or(&mut keep));
    }

    pub fn remove(&mut self, name: &str) {
        self.retain(|child| child.name != name);
    }

    /// Adds a child where the schema wants it, given the `order` of this element's children.
    /// Office offers to repair a file whose elements are out of order.
    pub fn insert_ordered(&mut self, child: Self, order: &[&str]) -> &mut Self {
        let index = self.place_for(&child.name, order);
        self.children.insert(index, child.into());
        self.element_at(index)
    }

    /// Does the same for several children of one `name`.
    pub fn extend_ordered(&mut self, name: &str, children: Vec<Self>, order: &[&str]) {
        let index = self.place_for(name, order);
        self.children.splice(index..index, children.into_iter().map(Node::from));
    }

    fn place_for(&self, name: &str, order: &[&str]) -> usize {
        let rank = |name: &str| order.iter().position(|known| *known == name);
        let own = rank(name).unwrap_or(order.len());
        let is_later = |node: &Node| {
            node.as_element().and_then(|sibling| rank(&sibling.name)).is_some_and(|rank| rank > own)
        };
        self.children.iter().position(is_later).unwrap_or(self.children.len())
    }

    /// Puts a child in place of any of its name.
    pub fn replace_ordered(&mut self, child: Self, order: &[&str]) -> &mut Self {
        self.remove(&child.name);
        self.insert_ordered(child, order)
    }

    /// The first child of a name, which is added in `order` if there is none.
    pub fn ensure(&mut self, name: &str, order: &[&str]) -> &mut Self {
        match self
            .children
            .iter()
            .position(|node| node.as_element().is_some_and(|child| child.name == name))
        {
            Some(index) => self.element_at(index),
            None => self.insert_ordered(Self::new(name), order),
        }
    }

    /// The first child that comes after one that `order` puts later, and that other child.
    pub(crate) fn misordered(&self, order: &[&str]) -> Option<(&str, &str)> {
        let ranks = self.elements().filter_map(|child| {
            Some((order.iter().position(|known| *known == child.name)?, child.name.as_str()))
        });
        let ranks: Vec<_> = ranks.collect();
        ranks.windows(2).find(|pair| pair[0].0 > pair[1].0).map(|pair| (pair[1].1, pair[0].1))
    }

    fn element_at(&mut self, index: usize) -> &mut Self {
        match &mut self.children[index] {
            Node::Element(element) => element,
            Node::Text(_) | Node::Raw(_) => unreachable!("the index is that of an element"),
        }
    }
}
