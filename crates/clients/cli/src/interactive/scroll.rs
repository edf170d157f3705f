//! A window on a list of blocks, which lays out only those that it shows or passes.

use super::{
    block::{Block, Shape},
    text::Line,
};

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Place {
    block: usize,
    line: usize,
}

#[derive(Default)]
pub struct Scroll {
    /// Of the first line in view. Without it, the window stays at the end as that grows.
    top: Option<Place>,
    pub shape: Shape,
    pub height: usize,
}

impl Scroll {
    pub fn go_to(&mut self, block: usize) {
        self.top = Some(Place { block, line: 0 });
    }

    pub fn go_to_end(&mut self) {
        self.top = None;
    }

    /// `None` at the end.
    pub fn top_block(&self) -> Option<usize> {
        self.top.map(|top| top.block)
    }

    /// Keeps the same lines in view when this many blocks are put before the first.
    pub fn shift(&mut self, blocks: usize) {
        self.top.iter_mut().for_each(|top| top.block += blocks);
    }

    pub fn page(&self) -> usize {
        self.height.saturating_sub(2).max(1)
    }

    pub fn up(&mut self, blocks: &mut [Block], lines: usize) {
        let from = self.place(blocks);
        self.top = Some(self.back(blocks, from, lines));
    }

    pub fn down(&mut self, blocks: &mut [Block], lines: usize) {
        let Place { mut block, mut line } = self.place(blocks);
        line += lines;
        while let Some(passed) = blocks.get_mut(block).map(|at| at.lines(self.shape).len()).filter(|all| *all <= line) {
            (block, line) = (block + 1, line - passed);
        }
        self.top = Some(Place { block, line }).filter(|top| *top < self.end(blocks));
    }

    pub fn visible(&mut self, blocks: &mut [Block], width: usize, height: usize) -> Vec<Line> {
        (self.shape.width, self.height) = (width, height);
        let (top, end, shape) = (self.place(blocks), self.end(blocks), self.shape);
        self.top.take_if(|_| top == end);
        let lines = blocks[top.block..].iter_mut().flat_map(|block| block.lines(shape));
        lines.skip(top.line).take(height).cloned().collect()
    }

    /// A resize, or a draft that is taken back, can leave the top past what there is.
    fn place(&self, blocks: &mut [Block]) -> Place {
        let end = self.end(blocks);
        let Some(top) = self.top.filter(|top| *top < end) else { return end };
        Place { line: top.line.min(blocks[top.block].lines(self.shape).len().saturating_sub(1)), ..top }
    }

    fn end(&self, blocks: &mut [Block]) -> Place {
        self.back(blocks, Place { block: blocks.len(), line: 0 }, self.height)
    }

    fn back(&self, blocks: &mut [Block], Place { mut block, mut line }: Place, lines: usize) -> Place {
        while line < lines && block > 0 {
            block -= 1;
            line += blocks[block].lines(self.shape).len();
        }
        Place { block, line: line.saturating_sub(lines) }
    }
}
