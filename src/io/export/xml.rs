//! Nested elements for the XML formats.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesComment, BytesDecl, Event};

type Attributes<'a> = &'a [(&'a str, &'a str)];

pub(super) struct Xml<'a>(&'a mut Writer<Vec<u8>>);

impl Xml<'_> {
    /// A document that starts with any `warning`, and whose root element `root` writes.
    pub fn document(
        warning: Option<&str>,
        root: impl FnOnce(&mut Xml) -> io::Result<()>,
    ) -> io::Result<Vec<u8>> {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 1);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        if let Some(warning) = warning {
            let comment = BytesComment::new(warning).map_err(|_| io::ErrorKind::InvalidInput)?;
            writer.write_event(Event::Comment(comment))?;
        }
        root(&mut Xml(&mut writer))?;
        writer.get_mut().push(b'\n');
        Ok(writer.into_inner())
    }

    pub fn leaf(&mut self, name: &str, attributes: Attributes) -> io::Result<()> {
        self.0.create_element(name).with_attributes(attributes.iter().copied()).write_empty()?;
        Ok(())
    }

    pub fn parent(
        &mut self,
        name: &str,
        attributes: Attributes,
        children: impl FnOnce(&mut Xml) -> io::Result<()>,
    ) -> io::Result<()> {
        let element = self.0.create_element(name).with_attributes(attributes.iter().copied());
        element.write_inner_content(|writer| children(&mut Xml(writer)))?;
        Ok(())
    }
}
