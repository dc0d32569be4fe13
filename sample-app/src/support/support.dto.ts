import { IsOptional, IsString, Length } from 'class-validator';

/** A message for the support agent. */
export class QuestionDto {
  @IsString() @Length(1, 4000) message!: string;
  /** Any name. The same one goes on with a conversation. */
  @IsOptional() @IsString() @Length(1, 200) threadId?: string;
}
