//! Answers for each track that are kept, and worked out again only where a track has changed.

use std::sync::Arc;

use super::answers::AnswerLayout;
use super::{Answers, Output};
use crate::backend::{Given, arguments};
use crate::error::{Error, Result};
use crate::pipeline::DeviceTracks;
use crate::team::prelude::*;
use crate::track::{BatchView, Layout};

#[derive(Clone, Debug)]
pub struct Kept {
    pub answers: Answers,
    /// That of the tracks.
    layout: Layout,
    is_blank: bool,
}

impl Kept {
    /// Room for `outputs` and the revisions, with the axes `lead`.
    pub fn new<Axes: IntoIterator<Item = usize> + Default>(
        tracks: &DeviceTracks,
        lead: &[usize],
        outputs: impl IntoIterator<Item = (Output, Axes)>,
    ) -> Result<Self> {
        tracks.check_roads()?;
        let outputs = outputs.into_iter().chain([(Output::Revision, Axes::default())]);
        let answers =
            Answers::blank(&tracks.queue, &AnswerLayout::new(&tracks.queue, lead, outputs)?)?;
        Ok(Self { answers, layout: tracks.layout, is_blank: true })
    }

    /// Refuses any tracks but those of the pipeline that it was made for.
    pub fn check(&self, tracks: &DeviceTracks) -> Result<()> {
        // A pipeline may have gained hills or rows since.
        let layout =
            Layout { hilly: self.layout.hilly, capacity: self.layout.capacity, ..tracks.layout };
        if Arc::ptr_eq(&self.answers.queue, &tracks.queue) && self.layout == layout {
            return Ok(());
        }
        Err(Error::Input(
            "these are not the tracks that the lines, poses, walls or grids were made for".into(),
        ))
    }

    /// Whether its pipeline has gained rows since, so that it should be made again.
    pub fn is_outgrown(&self, tracks: &DeviceTracks) -> Result<bool> {
        self.check(tracks)?;
        match tracks.capacity() > self.layout.capacity {
            true if self.answers.is_in_place() => Err(Error::Input(
                "the tracks have outgrown arrays that are in place: make those again".into(),
            )),
            is_outgrown => Ok(is_outgrown),
        }
    }

    /// Runs `launch`, which may write to the answers.
    pub fn update(
        &mut self,
        tracks: &DeviceTracks,
        launch: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        self.check(tracks).and_then(|()| tracks.refuse_recording())?;
        self.answers.unshare()?;
        launch(self).map(|()| self.is_blank = false)
    }

    pub fn set_in_place(&mut self) -> Result<()> {
        if !self.answers.is_in_place() {
            self.answers = self.answers.copied_in_place()?;
        }
        Ok(())
    }

    pub fn bind(&self) -> Given<'_, Revisions> {
        Given::<Revisions> { words: self.answers.bind(Output::Revision), is_blank: self.is_blank }
    }
}

arguments! {
    /// For each row of kept answers, the revision of the track that they are for.
    pub struct Revisions {
        pub words: Words,
        pub is_blank: bool,
    }
}

#[cube]
impl Revisions {
    #[inline(always)]
    pub fn is_stale(self, row: usize, batch: BatchView, slot: usize) -> bool {
        self.is_blank | (self.words.word(row) != batch.revision(slot))
    }

    #[inline(always)]
    pub fn set(self, row: usize, batch: BatchView, slot: usize) {
        self.words.set_word(row, batch.revision(slot));
    }
}
