import { Controller, Get, Query } from '@nestjs/common';
import { OmitType, PartialType } from '@nestjs/swagger';
import { IsInt, IsString } from 'class-validator';
import { DataSource } from 'typeorm';

class Page { @IsInt() limit: number; }
class Search extends Page { @IsString() words: string; }
class Change extends PartialType(Search) {}
class Loose extends OmitType(Page, ['limit']) { limit: string; }

@Controller()
export class Notes {
  constructor(private source: DataSource) {}
  @Get('a') page(@Query() it: Page) { return this.source.query(`SELECT 1 LIMIT ${it.limit}`); } // ok
  @Get('b') search(@Query() it: Search) { return this.source.query(`SELECT 1 LIMIT ${it.limit}`); } // ok
  @Get('c') change(@Query() it: Change) { return this.source.query(`SELECT 1 LIMIT ${it.limit}`); } // ok
  @Get('d') words(@Query() it: Change) { return this.source.query(`SELECT ${it.words}`); } // expect: sql-injection
  @Get('e') loose(@Query() it: Loose) { return this.source.query(`SELECT 1 LIMIT ${it.limit}`); } // expect: sql-injection
}
